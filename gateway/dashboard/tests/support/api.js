import { randomUUID } from "node:crypto";

export const handoffRef = (revision) => ({ family: "handoff", artifact_id: "handoff", revision });

const claim = (text) => (typeof text === "string" ? { text, basis: "declared" } : text);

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

  async handoff(scope_id, { objective = "Ship it", state = ["Half done"], disposition = "continuable", next, omissions = [] } = {}) {
    const work = { objective, state: state.map(claim), disposition, next_action: next ? claim(next) : null, omissions };
    const { handoff } = await this.call("/v1/work/handoffs/prepare-current", { scope_id, source_id: randomUUID(), handoff: work });
    return (await this.call("/v1/handoff/commit", { scope_id, handoff })).reference.revision;
  }

  async acknowledge(scope_id, revision, status, receiver, message) {
    const receiver_checks = { live_state: "confirmed", capability: "confirmed", authorization: "confirmed" };
    const request = { scope_id, source_id: randomUUID(), receiver, status, message, receiver_checks, selection: "exact", revision: handoffRef(revision) };
    return (await this.call("/v1/work/handoffs/acknowledge", request)).receipt.source;
  }

  outcome(scope_id, handoff_receipt_ref, summary, status = "succeeded") {
    const outcome = { objective: summary, status, summary, handoff_receipt_ref, observations: [claim(summary)] };
    return this.call("/v1/work/outcomes/record", { scope_id, source_id: randomUUID(), outcome });
  }

  contract(scope_id, contract) {
    return this.call("/v1/work/contracts/create", { scope_id, source_id: randomUUID(), contract });
  }

  activity(scope_id, fields) {
    const event = { source: "coding_session", time_basis: "source_reported", occurred_at: new Date().toISOString(), ...fields };
    return this.call("/v1/handoff-reports/activities/record", { scope_id, source_event_id: randomUUID(), ...event });
  }

  publish(scope_id, revision, target_scope_id) {
    return this.call("/v1/artifact-publications", { source: { scope_id, artifact: handoffRef(revision) }, target_scope_id, idempotency_key: randomUUID() });
  }

  latest(scope_id) {
    return this.call("/v1/handoff/continue", { scope_id, selection: "latest" });
  }

  /** A Scope's Work records of one schema, such as `handoff-receipt`, in journal order. */
  async records(scope_id, schema) {
    const { items } = await this.call(`/v1/scopes/${scope_id}/sources?limit=100`);
    return items
      .filter(({ content }) => content.includes(`powercontext.${schema}.v1`))
      .map(({ source_id, content }) => ({ source_id, ...JSON.parse(content) }));
  }
}
