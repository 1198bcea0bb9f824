import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["target/", "**/.venv/"] },
  js.configs.recommended,
  { rules: { eqeqeq: "error", "no-shadow": "error", "no-var": "error", "prefer-const": "error" } },
  { files: ["gateway/dashboard/**"], languageOptions: { globals: globals.browser } },
  // Tests run in Node, and hand functions to the page.
  { ignores: ["gateway/dashboard/**"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
