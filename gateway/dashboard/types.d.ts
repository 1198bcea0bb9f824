// The parts of the public API's JSON that the dashboard reads. /openapi.json has the rest.

interface Scope {
  scope_id: string;
  title: string;
  summary: string;
  parent_scope_id: string | null;
  context_references: string[];
  external_references: { kind: string; value: string }[];
}

interface SourceRef { name: string; source_id: string }
interface ArtifactRef { family: string; artifact_id: string; revision: number }
interface ArtifactAddress { scope_id: string; artifact: ArtifactRef }
type Citation = { kind: "source"; source_ref: SourceRef } | { kind: "artifact"; artifact_ref: ArtifactRef };
interface Statement { text: string; citations: Citation[] }

interface HandoffContent {
  objective: string;
  disposition: string;
  state: Statement[];
  next_action: Statement | null;
  omissions: { text: string }[];
}

interface Resolution {
  content: HandoffContent;
  selected_revision: ArtifactRef;
  current_revision: ArtifactRef;
  evidence_checks: { claim: string; state_index: number | null; status: string; unavailable_evidence: Citation[] }[];
}

interface WorkEvent {
  position: number;
  kind: string;
  source: SourceRef;
  status: string | null;
  summary: string | null;
  receiver: string | null;
  handoff_ref: ArtifactRef | null;
}

interface WorkContract {
  objective: string;
  in_scope: string[];
  exclusions: string[];
  completion_criteria: string[];
  authorization_notes: string[];
  open_questions: string[];
}

interface PublishedHandoff {
  handoff_ref: ArtifactRef;
  origin: { source: ArtifactAddress; content_digest: string; evidence_scope_id: string };
  objective: string;
  disposition: string;
  next_action: string | null;
}

interface ActivityEvent {
  event_id: string;
  scope_id: string;
  source: string;
  occurred_at: string | null;
  observed_at: string | null;
  time_basis: string;
  title: string | null;
  summary: string | null;
  agent: { provider: string | null; label: string | null } | null;
  vcs_context: { branch: string | null; head_revision: string | null } | null;
}

interface Observation { revision: number; observed_at: string; time_basis: string }

interface ScopeReport {
  scope: Scope;
  profile: { key: string | null; kind: string | null; labels: string[]; catalog_state: string };
  status: string;
  handoff: ArtifactAddress | null;
  content: HandoffContent | null;
  observation: Observation | null;
  revision_count: number;
  reporting_status: string;
  activity_status: string;
  activity_count: number;
  activities: ActivityEvent[];
  transfer_state: string;
  outcome_state: string;
  receipt: WorkEvent | null;
  outcome: WorkEvent | null;
  published_handoffs: PublishedHandoff[];
  history?: { revision: number; objective: string; disposition: string; next_action: string | null }[];
  timeline?: { events: WorkEvent[]; record_count: number; invalid_record_count: number; truncated: boolean };
  baseline: { handoff: ArtifactAddress; content: HandoffContent } | null;
  baseline_basis?: string;
  end_basis?: string;
}

interface FieldChange { field: string; before: string | null; after: string | null; added: string[]; removed: string[] }

interface ScopeChange {
  scope_id: string;
  membership: string;
  baseline_scope: Scope | null;
  end_scope: Scope | null;
  baseline_handoff_ref: ArtifactRef | null;
  end_handoff_ref: ArtifactRef | null;
  comparable: boolean;
  new_revision_count: number;
  observations: Observation[];
  fields: FieldChange[];
}

interface Period { preset: string; start: string; end: string; timezone: string; complete: boolean }

interface PeriodTotals {
  period: Period;
  new_revision_count: number;
  scopes_with_new_revisions: number;
  activity_count: number;
  activity_purged: boolean;
}

interface Changes {
  scopes: ScopeChange[];
  completed: string[];
  current_period: PeriodTotals | null;
  previous_period: PeriodTotals | null;
}

type Counts = Record<string, number>;
interface AdapterCoverage { root_scope_id: string; kind: string; state: string; gaps: string[] }

interface HandoffReport {
  generated_at: string;
  report_kind: string;
  period: Period | null;
  summary: Counts;
  coverage: Counts & { adapters: AdapterCoverage[] };
  scopes: ScopeReport[];
  unassigned_activity: ActivityEvent[];
  changes: Changes | null;
  exact_selection: { entries: { root_scope_id: string }[] };
  selection_digest: string;
}

interface Comparison { baseline_summary: Counts; end_summary: Counts; changes: Changes; purged_activity_scope_ids: string[] }

interface Ratio { numerator: number; denominator: number }

interface Holdings {
  sources: number;
  artifacts: Counts;
  handoff_revisions: number;
  work_records: Counts;
  clarification_rate: Ratio;
  evidence_availability_rate: Ratio;
  handoff_result_coverage_rate: Ratio;
}

interface Statistics { totals: Holdings; by_scope: { scope_id: string; title: string; counts: Holdings }[] }
