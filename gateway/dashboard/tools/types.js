// Writes api.d.ts, the types of the public API, from the OpenAPI document of the binary in POWERCONTEXT_BIN.

import { writeFile } from "node:fs/promises";
import { serve } from "../tests/support/server.js";

/** Protobuf cannot say that a nested message is always there, so the document calls these nullable. No reply leaves one out. */
const NEVER_NULL = {
  ScopeReport: ["scope", "profile"],
  Report: ["summary", "coverage", "exact_selection"],
  Comparison: ["baseline_summary", "end_summary", "changes"],
  PublishedHandoff: ["handoff_ref", "origin"],
  Origin: ["source"],
  Statistics: ["totals"],
  ScopeStatistics: ["counts"],
  Counts: ["artifacts", "work_records", "clarification_rate", "evidence_availability_rate", "handoff_result_coverage_rate"],
  Adapter: ["key"],
  WorkEvent: ["source"],
};

const PRIMITIVES = { string: "string", integer: "number", number: "number", boolean: "boolean", null: "null" };

/** The TypeScript type of a JSON Schema. Every field counts as present, as it is in a reply. */
function typeOf(schema, neverNull = []) {
  if (schema.$ref) return schema.$ref.split("/").at(-1);
  if (schema.anyOf) return schema.anyOf.map((choice) => typeOf(choice)).join(" | ");
  if ("const" in schema) return JSON.stringify(schema.const);
  if (schema.enum) return schema.enum.map((value) => JSON.stringify(value)).join(" | ");
  if (schema.type === "array") return `(${typeOf(schema.items)})[]`;
  if (!schema.properties) return PRIMITIVES[schema.type] ?? "any";
  const fields = Object.entries(schema.properties).map(([name, field]) =>
    `${name}: ${typeOf(neverNull.includes(name) ? (field.anyOf?.[0] ?? field) : field)}`);
  return `{ ${fields.join("; ")} }`;
}

/** A report's reply is its wrapper, the first choice, unless it is asked for as a download. */
function replyOf({ responses }) {
  const schema = Object.values(responses)[0].content?.["application/json"].schema ?? {};
  return schema.anyOf?.[0] ?? schema;
}

function declarations({ components, paths }) {
  const types = Object.entries(components.schemas).map(([name, schema]) => `type ${name} = ${typeOf(schema, NEVER_NULL[name])};`);
  const posts = Object.entries(paths).filter(([, verbs]) => verbs.post).map(([path, { post }]) => {
    const request = post.requestBody.content["application/json"].schema;
    return `  "${path}": { request: ${typeOf(request)}; reply: ${typeOf(replyOf(post))} };`;
  });
  return [
    ...types,
    "interface Posts {", ...posts, "}",
    // A request may leave fields out, and the server checks its enums.
    "type Input<T> = T extends string ? string : T extends (infer Item)[] ? Input<Item>[]",
    "  : T extends object ? { [Name in keyof T]?: Input<T[Name]> | null } : T;",
  ];
}

const server = await serve();
try {
  const document = await (await fetch(`${server.url}/openapi.json`)).json();
  const lines = ["// Written by tools/types.js.", "declare namespace Api {", ...declarations(document), "}", ""];
  await writeFile(new URL("../api.d.ts", import.meta.url), lines.join("\n"));
} finally {
  await server.stop();
}
