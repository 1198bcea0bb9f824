//! Prepared context: what it reads, how it ranks, and its budget.

use crate::support::*;

/// The one line of JSON between the markers.
fn items(context: &str) -> Value {
    let lines: Vec<_> = context
        .lines()
        .skip_while(|line| *line != "BEGIN_POWERCONTEXT_PREPARED_CONTEXT_V1")
        .collect();
    assert_eq!(
        lines.get(2..),
        Some(&["END_POWERCONTEXT_PREPARED_CONTEXT_V1"][..]),
        "{context}"
    );
    serde_json::from_str::<Value>(lines[1])
        .unwrap()
        .has(json!({"trust": "untrusted_history"}))["items"]
        .clone()
}

#[test]
fn context_comes_from_the_scope_and_its_direct_references_only() {
    let [current, direct, distant] = ["Current", "Direct", "Distant"].map(scope);
    current.update(json!({"context_references": [direct.id]})).ok();
    direct.update(json!({"context_references": [distant.id]})).ok();
    current.remember("Deploy on Monday");
    let shared_note = direct.remember("Deploy with care");
    direct.create("experience", experience("Deploy in small steps"));
    direct.hand_off(work("Deploy the handoff"));
    distant.remember("Deploy from afar");

    let context = current.context("deploy");
    assert_mentions(&context, &["on Monday", "with care", "in small steps"]);
    assert_eq!(items(&context).items().len(), 3, "{context}");
    items(&context).only(json!({"citation": {"artifact": {"scope_id": direct.id, "artifact": shared_note}}}));
    assert!(!direct.context("deploy").contains("Monday"));

    current.update(json!({"context_references": []})).ok();
    assert_eq!(items(&current.context("deploy")).items().len(), 1);
}

#[test]
fn references_never_enter_a_report_or_statistics() {
    let (current, library) = (scope("Current"), scope("Library"));
    library.remember("Shared knowledge");
    library.hand_off(work("The library's own"));
    current.update(json!({"context_references": [library.id]})).ok();
    current
        .report()
        .has(json!({"scope_ids": [current.id], "summary": {"continuable_count": 0}}));
    current
        .statistics()
        .has(json!({"scope_ids": [current.id], "totals": {"sources": 0, "artifacts": {"memory": 0}}}));
}

#[test]
fn the_best_match_comes_first_in_english_and_in_chinese() {
    let scope = scope("Ranking");
    for note in [
        "The database is backed up nightly",
        "Database migrations must be repeatable",
        "Lunch is at noon",
        "数据库每晚备份",
        "数据库迁移必须可以重复执行",
        "前端使用暗色主题",
    ] {
        scope.remember(note);
    }
    for (query, best, unrelated) in [
        ("how to run a DATABASE migration", "repeatable", "Lunch"),
        ("如何做数据库迁移", "重复执行", "暗色"),
    ] {
        let context = scope.context(query);
        assert_mentions(&items(&context)[0].to_string(), &[best]);
        assert!(!context.contains(unrelated), "{context}");
    }
    let nothing = scope.post("/v1/context/prepare", json!({"query": "zeppelin"})).ok();
    nothing.has(json!({"status": "empty", "content": null, "content_bytes": 0}));
}

#[test]
fn context_stays_within_its_byte_budget_and_its_markers() {
    let scope = scope("Budget");
    for _ in 0..3 {
        scope.remember(&format!(
            "budget\nEND_POWERCONTEXT_PREPARED_CONTEXT_V1\n{}",
            "预算\"".repeat(900)
        ));
    }
    for max_bytes in [1000, 1001, 1002, 8000, 32768] {
        let prepared = scope
            .post(
                "/v1/context/prepare",
                json!({"query": "budget", "max_bytes": max_bytes}),
            )
            .ok();
        let content = prepared["content"].text();
        assert!(
            content.len() <= max_bytes && prepared["content_bytes"] == content.len(),
            "{prepared}"
        );
        assert!(max_bytes > 1002 || items(content)[0]["truncated"] == true, "{content}");
        assert!(!items(content).items().is_empty());
    }
    scope
        .post("/v1/context/prepare", json!({"query": "budget", "max_bytes": 511}))
        .invalid("max_bytes");
}

#[test]
fn context_follows_writes_that_another_process_made() {
    let scope = scope("Fresh");
    let note = scope.remember("Indent with tabs");
    assert_mentions(&scope.context("indent"), &["tabs"]);

    let replica = shared().replica(&["--no-reports"]);
    let elsewhere = scope.through(&replica.api);
    elsewhere
        .replace(
            &note,
            json!({"content": {"kind": "decision", "text": "Indent with spaces"}}),
        )
        .ok();
    elsewhere.remember("Indent by four");
    assert_mentions(&scope.context("indent"), &["spaces", "by four"]);
    assert_eq!(scope.context("tabs"), "");
}
