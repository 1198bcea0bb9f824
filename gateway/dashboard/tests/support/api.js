import { randomUUID } from "node:crypto";

const handoffRef = (revision) => ({ family: "handoff", artifact_id: "handoff", revision });

/** Sets a scene, and looks at what the page did, through the public API. */
export class Api {
  constructor(url, token) {
    this.url = url;
    this.headers = { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) };
  }

  async call(path, body, method = body ? "POST" : "GET") {
    const response = await fetch(this.url + path, { method, headers: this.headers, body: body && JSON.stringify(body) });
    if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${await response.text()}`);
    return response.json();
  }

  async scope(title, fields = {}) {
    return (await this.call("/v1/scopes", { title, summary: title, idempotency_key: randomUUID(), ...fields })).scope_id;
  }

  profile(scope_id, fields) {
    return this.call("/v1/handoff-reports/profiles/update", { scope_id, expected_version: 0, ...fields });
  }

  /** Stores a Source, and returns a statement that it verifies. */
  async verified(scope_id, text, source_id, content) {
    const { source } = await this.call("/v1/sources/content", { scope_id, source_id, content });
    return { text, basis: "verified", evidence: [{ kind: "source", source_ref: source }] };
  }

  resume(scope_id) {
    return this.call("/v1/work/resume", { scope_id });
  }

  async handoff(scope_id, { objective = "Ship it", state = ["Half done"], next, author = "sender", ...rest } = {}) {
    const after = (await this.resume(scope_id)).current_revision ?? 0;
    return (await this.call("/v1/work/hand-off", { scope_id, objective, state, next_action: next, author, after, ...rest })).revision;
  }

  acknowledge(scope_id, revision, status, author, message) {
    const receiver_checks = { live_state: "confirmed", capability: "confirmed", authorization: "confirmed" };
    return this.call("/v1/work/acknowledge", { scope_id, revision, status, author, message, receiver_checks, take_over: status === "accepted" });
  }

  outcome(scope_id, author, summary, fields = {}) {
    return this.call("/v1/work/outcome", { scope_id, author, summary, status: "succeeded", ...fields });
  }

  close(scope_id, author = "sender") {
    return this.call("/v1/work/close", { scope_id, author, take_over: true });
  }

  contract(scope_id, contract, author = "sender") {
    return this.call("/v1/work/contract", { scope_id, author, contract: { in_scope: ["All of it"], completion_criteria: ["It works"], ...contract } });
  }

  activity(scope_id, fields) {
    const event = { source: "coding_session", time_basis: "source_reported", occurred_at: new Date().toISOString(), ...fields };
    return this.call("/v1/handoff-reports/activities/record", { scope_id, source_event_id: randomUUID(), ...event });
  }

  authorize(scope_id, kind, instance_id) {
    return this.call("/v1/handoff-reports/adapters/authorize", { adapter: { scope_id, kind, instance_id }, authorized: true });
  }

  /** Records what an adapter found in one scan. */
  scan({ key, version }, found) {
    return this.call("/v1/handoff-reports/activities/record-batch", { adapter: key, expected_version: version, ...found });
  }

  publish(scope_id, revision, target_scope_id) {
    return this.call("/v1/artifact-publications", { source: { scope_id, artifact: handoffRef(revision) }, target_scope_id, idempotency_key: randomUUID() });
  }

  /** A Scope's Work records of one schema, such as `handoff-receipt`, in journal order. */
  async records(scope_id, schema) {
    const { items } = await this.call(`/v1/scopes/${scope_id}/sources?limit=100`);
    return items
      .filter(({ content }) => content.includes(`powercontext.${schema}.v1`))
      .map(({ source_id, content }) => ({ source_id, ...JSON.parse(content) }));
  }
}
