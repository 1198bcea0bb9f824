import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";

/** Runs the binary on a free loopback port and a data folder of its own, until `stop`. */
export async function start(command, variables = {}) {
  const binary = process.env.POWERCONTEXT_BIN;
  if (!binary) throw new Error("Set POWERCONTEXT_BIN to the powercontext binary.");
  const home = await mkdtemp(join(tmpdir(), "powercontext-browser-"));
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("POWERCONTEXT_"));
  const env = { ...Object.fromEntries(inherited), POWERCONTEXT_HOME: home, POWERCONTEXT_LOG_LEVEL: "error", ...variables };
  const child = spawn(binary, [...command, "--port", "0"], { env, stdio: ["ignore", "pipe", "inherit"] });
  await once(child, "spawn");
  const exited = once(child, "exit");
  const stop = async () => {
    child.kill();
    await exited;
    await rm(home, { recursive: true, force: true });
  };
  for await (const line of createInterface({ input: child.stdout })) {
    const url = /^listening on (\S+)/.exec(line)?.[1];
    if (url) return { url, stop };
  }
  await stop();
  throw new Error(`powercontext ${command.join(" ")} ended before it listened.`);
}

export const serve = (flags = [], variables = {}) => start(["server", "run", ...flags], variables);
