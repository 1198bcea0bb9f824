-- The status is that of the last version. The body is a CandidateHistory.
CREATE TABLE IF NOT EXISTS candidates (
    scope_id VARBINARY(1024) NOT NULL,
    candidate_id VARBINARY(512) NOT NULL,
    status BIGINT NOT NULL,
    body LONGBLOB NOT NULL,
    PRIMARY KEY (scope_id, candidate_id)
);

-- What a host did with the bootstrap context that it was given. The state is a DeliveryState.
CREATE TABLE IF NOT EXISTS bootstrap_deliveries (
    scope_id VARBINARY(1024) NOT NULL,
    receipt_id VARBINARY(256) NOT NULL,
    state BIGINT NOT NULL,
    PRIMARY KEY (scope_id, receipt_id)
);
