//! Damaged cursors, exact selections and remotes. The client itself fails a test on any 500.

use rand::{RngExt, rngs::StdRng, seq::IndexedRandom};

use crate::{report::project, support::*};

fn damage_text(text: &str, random: &mut StdRng) -> String {
    let alphabet: Vec<_> = "AQgw09-_=/+.:@#?%[]\\ \0é字\u{1f600}".chars().collect();
    let mut chars: Vec<_> = text.chars().collect();
    for _ in 0..random.random_range(1..4) {
        let at = random.random_range(0..=chars.len());
        match random.random_range(0..4) {
            0 => chars.truncate(at.max(1)),
            1 => chars.insert(at, *alphabet.choose(random).unwrap()),
            _ => drop(chars.splice(at..chars.len().min(at + 1), [*alphabet.choose(random).unwrap()])),
        }
    }
    chars.into_iter().collect()
}

/// The JSON pointer of every value below this one.
fn pointers(value: &Value, at: &str) -> Vec<String> {
    let children: Vec<_> = match value {
        Value::Object(object) => object
            .iter()
            .map(|(key, child)| (format!("{at}/{key}"), child))
            .collect(),
        Value::Array(items) => items
            .iter()
            .enumerate()
            .map(|(i, child)| (format!("{at}/{i}"), child))
            .collect(),
        _ => vec![],
    };
    children
        .into_iter()
        .flat_map(|(at, child)| [pointers(child, &at), vec![at]].concat())
        .collect()
}

/// Mostly keeps a value's type, so that the damage gets past the parser.
pub fn damage(envelope: &Value, random: &mut StdRng) -> Value {
    let mut damaged = envelope.clone();
    for _ in 0..random.random_range(1..3) {
        let pointers = pointers(&damaged, "");
        let elsewhere = damaged.pointer(pointers.choose(random).unwrap()).unwrap().clone();
        let value = damaged.pointer_mut(pointers.choose(random).unwrap()).unwrap();
        let options = match &*value {
            Value::Number(number) => {
                let near = number.as_i64().unwrap_or(0);
                json!([
                    0,
                    -1,
                    near.saturating_sub(1),
                    near.saturating_add(1),
                    1_i64 << 31,
                    (1_i64 << 53) + 1,
                    i64::MAX,
                    i64::MIN
                ])
            }
            Value::String(text) if text.ends_with('Z') => {
                json!([
                    "0001-01-02T00:00:00Z",
                    "1970-01-01T00:00:00Z",
                    "9998-12-30T00:00:00Z",
                    "-009999-01-03T00:00:00Z",
                    now()
                ])
            }
            Value::String(text) => {
                json!([
                    damage_text(text, random),
                    "",
                    "absent",
                    "end_unknown",
                    "unknown",
                    "exact",
                    elsewhere
                ])
            }
            Value::Bool(flag) => json!([!flag]),
            Value::Array(items) => {
                json!([
                    [],
                    ([&items[..], &items[..]].concat()),
                    items.iter().rev().collect::<Vec<_>>(),
                    items.get(1..)
                ])
            }
            _ => json!([
                null,
                {},
                revision(1),
                revision(2).with(json!({"family": "skill"})),
                elsewhere
            ]),
        };
        *value = options.items().choose(random).unwrap().clone();
    }
    damaged
}

#[test]
fn a_damaged_exact_selection_gives_a_sound_report_or_a_typed_refusal() {
    let (root, [child, ..]) = project();
    let start = root.instant();
    child.hand_off(work("Changed"));
    child.accept(2);
    child.record(event("A session", &child.instant()));
    crate::adapters::Adapter::on(&root);
    let period = between(&start, &now()).with(json!({"compare_to_previous_period": true}));
    let envelopes =
        [root.report(), root.report_with(period.clone())].map(|mut report| report["exact_selection"].take());

    let mut random = seeded();
    let (mut answered, mut refused) = (0, 0);
    for round in 0..900 {
        let sound = envelopes.choose(&mut random).unwrap();
        let damaged = damage(sound, &mut random);
        let format = json!({"format": if round % 2 == 0 { "json" } else { "markdown" }});
        let (operation, request) = match round % 5 {
            0 => ("compare", json!({"baseline": damaged, "end": sound})),
            1 => ("compare", json!({"baseline": sound, "end": damaged})),
            2 => (
                "get",
                root.subtree().with(period.with(json!({"baseline_selection": damaged}))),
            ),
            _ => ("get", json!({"exact_selection": damaged, "include_history": true})),
        };
        let reply = api().reports(operation, request.with(format));
        if reply.status != 200 {
            assert!(
                [413, 422].contains(&reply.status) && reply.is(reply.status)["error"]["code"].is_string(),
                "{reply}"
            );
            refused += 1;
            continue;
        }
        if operation == "get" && round % 2 == 0 {
            assert_digests(&reply.ok()["report"]);
        }
        answered += 1;
    }
    assert!(
        answered > 50 && refused > 50,
        "the damage is one-sided: {answered} answered, {refused} refused"
    );
}

/// Reads the page at a cursor.
type List = Box<dyn Fn(Option<&str>) -> Reply>;

/// Each paged list of a Scope that has two of everything.
fn lists() -> Vec<List> {
    let scope = scope("Cursors");
    for _ in 0..2 {
        scope.child("Child");
        scope.hand_off(work("Again"));
        scope.create("experience", experience("Again"));
        scope.record(event("Again", &now()));
    }
    let mut lists: Vec<List> = Vec::new();
    let paths = [
        "/sources?",
        "/artifacts/experience?",
        "/artifacts/handoff/handoff/revisions?",
    ]
    .map(|rest| scope.path(rest));
    for path in paths
        .into_iter()
        .chain([format!("/v1/scopes?parent_scope_id={}&", scope.id)])
    {
        lists.push(Box::new(move |cursor| {
            let cursor = cursor.map(|cursor| format!("&cursor={}", escaped(cursor)));
            api().get(&format!("{path}limit=1{}", cursor.unwrap_or_default()))
        }));
    }
    let own = json!({"scope_id": scope.id});
    for (operation, request) in [
        ("revisions/list", own.clone()),
        ("activities/list", own),
        ("profiles/list", scope.subtree()),
    ] {
        lists.push(Box::new(move |cursor| {
            api().reports(operation, request.with(json!({"limit": 1, "cursor": cursor})))
        }));
    }
    lists
}

#[test]
fn a_cursor_works_on_its_own_list_only() {
    let (mine, theirs) = (lists(), lists());
    for (i, list) in mine.iter().enumerate() {
        let cursor = list(None).ok()["next_cursor"].take();
        list(Some(cursor.text())).ok();
        for other in [&theirs[i], &mine[(i + 1) % mine.len()]] {
            other(Some(cursor.text()))
                .error(400, "invalid_cursor")
                .has(json!({"field": "cursor"}));
        }
    }
}

#[test]
fn a_damaged_cursor_gives_a_page_or_a_typed_refusal() {
    let mut random = seeded();
    for list in lists() {
        let cursor = list(None).ok()["next_cursor"].take();
        for _ in 0..100 {
            let reply = list(Some(&damage_text(cursor.text(), &mut random)));
            match reply.status {
                200 => assert!(reply.ok()["items"].items().len() <= 1, "{reply}"),
                422 => reply.invalid("cursor"),
                _ => drop(reply.error(400, "invalid_cursor")),
            }
        }
    }
}

#[test]
fn a_damaged_remote_is_refused_or_kept_in_a_form_that_normalizes_to_itself() {
    let scope = scope("Damaged remotes");
    let attach = |remote: &Value| {
        let repository = json!({"provider": "other", "normalized_remote": remote});
        scope.reports(
            "workspace-bindings/attach",
            json!({"workspace_instance_id": unique(), "repository_ref": repository}),
        )
    };
    let remotes = [
        "git@fuzz.example:o/r.git",
        "ssh://git@fuzz.example:22/o/r",
        "https://user:token@FUZZ.example/o/r.git/",
    ];
    let mut random = seeded();
    let (mut normalized, mut refused) = (0, 0);
    for _ in 0..300 {
        let reply = attach(&json!(damage_text(remotes.choose(&mut random).unwrap(), &mut random)));
        if reply.status == 422 {
            reply.invalid("normalized_remote");
            refused += 1;
            continue;
        }
        let kept = reply.ok()["repository_ref"]["normalized_remote"].take();
        // What looks like a local path is dropped.
        if kept.is_null() {
            refused += 1;
            continue;
        }
        normalized += 1;
        assert!(!kept.text().contains("user:token@"), "{reply}");
        assert_eq!(
            attach(&kept).ok()["repository_ref"]["normalized_remote"],
            kept,
            "{reply}"
        );
    }
    assert!(
        normalized > 30 && refused > 10,
        "the damage is one-sided: {normalized} normalized, {refused} refused or dropped"
    );
}
