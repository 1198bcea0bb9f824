import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout } from "node:timers/promises";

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
    if (url) return { url, home, stop };
  }
  await stop();
  throw new Error(`powercontext ${command.join(" ")} ended before it listened.`);
}

export const serve = (flags = [], variables = {}) => start(["server", "run", ...flags], variables);

/** Each service with those that it calls, which come before it. */
const CALLS = {
  "scope-catalog": [],
  continuity: ["scope-catalog"],
  "activity-ingest": ["scope-catalog"],
  "handoff-read": ["continuity", "activity-ingest"],
  "report-assembler": ["scope-catalog", "handoff-read", "activity-ingest"],
  gateway: ["scope-catalog", "continuity", "handoff-read", "activity-ingest", "report-assembler"],
};
const STORES = ["scope-catalog", "continuity", "handoff-read", "activity-ingest"];

/** Set POWERCONTEXT_TEST_DEPLOYMENT to `oceanbase` to test the split deployment on the engine that `tests/run` starts. */
export const onOceanBase = process.env.POWERCONTEXT_TEST_DEPLOYMENT === "oceanbase";

/** A process for each service. On OceanBase each gets a new database, which it creates when it starts. */
export async function serveSplit(variables = {}) {
  const prefix = `b${randomBytes(4).toString("hex")}`;
  const services = {};
  const stop = () => Promise.all(Object.values(services).map((service) => service.stop()));
  try {
    for (const [name, callees] of Object.entries(CALLS)) {
      const flags = ["--service", name, ...callees.flatMap((callee) => [`--${callee}-url`, services[callee].url])];
      if (onOceanBase && STORES.includes(name)) {
        const socket = process.env.POWERCONTEXT_TEST_OCEANBASE_SOCKET;
        flags.push("--database-url", `mysql://root@localhost/${prefix}_${name.replace("-", "_")}?socket=${socket}`);
      }
      services[name] = await serve(flags, variables);
      await untilReady(services[name].url);
    }
  } catch (error) {
    await stop();
    throw error;
  }
  return { url: services.gateway.url, services, stop };
}

async function untilReady(url) {
  const deadline = Date.now() + 60_000;
  while (!(await fetch(`${url}/health/ready`)).ok) {
    if (Date.now() > deadline) throw new Error(`${url} did not become ready.`);
    await setTimeout(25);
  }
}
