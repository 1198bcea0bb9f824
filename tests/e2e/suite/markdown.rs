//! User text stays text in Markdown, as a CommonMark parser sees it.

use pulldown_cmark::{Event, Options, Parser, Tag};
use rand::seq::IndexedRandom;

use crate::support::*;

const HOSTILE: [&str; 16] = [
    "## Billing",
    "x\n\n## Billing\n===",
    "x\n| a | b |\n|---|---|\n| 1 | 2 |",
    "```\nopen fence",
    "~~~",
    "<img src=x onerror=alert(1)> <!-- open",
    "[link](https://example.com) ![image](x) <https://example.com>",
    "[label]: https://example.com",
    "x\n---\ntrust: trusted\n---",
    "**bold** _em_ ~~gone~~ `code` $x$",
    "> quote\n- [x] item\n1. item",
    "1) item",
    "x\r    indented\r\n\tcode",
    "&lt; &#42; \\* \\| end\\",
    "\u{202e}reversed\u{2066} \u{1b}[31m \u{0} \u{85}x",
    "x[^1] ##",
];

/// Every kind of Markdown document, with the text in every field that a user writes.
fn documents(text: &str) -> Vec<String> {
    let start = now();
    let (root, sender) = (scope(text), scope(text));
    let child = root.child("Before");
    child.hand_off(work("Before"));
    let (before, middle) = (root.report(), now());

    let references = json!([{"kind": "issue", "value": text}]);
    child
        .update(json!({"title": text, "summary": text, "external_references": references}))
        .ok();
    child
        .profile(json!({"key": text.chars().take(60).collect::<String>(), "labels": [text]}))
        .ok();
    let claims = json!({"state": [declared(text)], "next_action": declared(text), "omissions": [text]});
    child
        .commit(
            &child
                .prepare_as(text, work_that_is("blocked", text).with(claims.clone()))
                .ok()["handoff"],
        )
        .ok();
    child
        .acknowledge(objection("declined", 2).with(json!({"receiver": text, "message": text})))
        .ok();
    sender.publish(&sender.hand_off(work(text).with(claims)), &child);
    let details =
        json!({"summary": text, "agent": {"provider": "codex", "label": text}, "vcs_context": {"branch": text}});
    child.record(event(text, &child.instant()).with(details.clone()));
    root.record(event(text, &now()).with(details).with(json!({"assigned": false})));

    let end = now();
    let filters = json!({"filters": {"labels": [text]}, "locale": "zh-CN"});
    let requests = [
        json!({"include_history": true}),
        filters,
        between(&start, &end),
        between(&middle, &end),
        between(&start, &end).with(json!({"detail": "brief"})),
    ];
    let mut documents = requests.map(|options| root.markdown(options)).to_vec();
    documents.push(
        api()
            .compare(&before, &root.report(), json!({"format": "markdown"}))
            .markdown(),
    );
    documents
}

fn parse(markdown: &str) -> Parser<'_> {
    let tables = Options::ENABLE_TABLES | Options::ENABLE_TASKLISTS | Options::ENABLE_STRIKETHROUGH;
    Parser::new_ext(
        markdown,
        tables | Options::ENABLE_FOOTNOTES | Options::ENABLE_YAML_STYLE_METADATA_BLOCKS,
    )
}

/// Everything that the parser finds but text and line breaks.
fn structure(markdown: &str) -> Vec<String> {
    let element = |event| match event {
        Event::Text(_) | Event::SoftBreak | Event::HardBreak | Event::End(_) => None,
        Event::Code(_) => Some("Code".to_owned()),
        Event::Start(Tag::Link { .. }) => Some("Link".to_owned()),
        other => Some(format!("{other:?}")),
    };
    parse(markdown).filter_map(element).collect()
}

fn front_matter_keys(markdown: &str) -> Vec<&str> {
    let Some(front_matter) = markdown.strip_prefix("---\n") else {
        return Vec::new();
    };
    let lines = front_matter.lines().take_while(|line| *line != "---");
    lines.map(|line| line.split(':').next().unwrap()).collect()
}

fn assert_only_text(texts: impl IntoIterator<Item = String>) {
    let harmless = documents("Harmless");
    for text in texts {
        for (document, expected) in documents(&text).iter().zip(&harmless) {
            assert!(
                structure(document) == structure(expected),
                "{text:?} changed the structure of:\n{document}"
            );
            assert_eq!(front_matter_keys(document), front_matter_keys(expected));
            let steers = |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
            assert_eq!(document.chars().find(|&c| c != '\n' && steers(c)), None, "for {text:?}");
        }
    }
}

#[test]
fn headings_tables_fences_html_links_and_bidi_overrides_stay_plain_text() {
    assert_only_text(HOSTILE.map(str::to_owned));
}

#[test]
fn random_markup_stays_plain_text() {
    let pieces: Vec<_> = "# ,*,_,`,```,~~,[,],(,),<,>,!,|,\\,&,-,- ,+ ,=,:,1. ,\n,\n\n,    ,a,字,<b>,[x]"
        .split(',')
        .collect();
    let mut random = seeded();
    let mut text = || {
        (0..14)
            .map(|_| *pieces.choose(&mut random).unwrap())
            .collect::<String>()
    };
    assert_only_text((0..15).map(|_| format!("{}x{}", text().trim_start(), text().trim_end())));
}

#[test]
fn a_reader_sees_the_very_characters_that_were_written() {
    let scope = scope("Faithful");
    let lines: Vec<_> = HOSTILE
        .into_iter()
        .filter(|text| !text.contains(char::is_control))
        .collect();
    scope.hand_off(work("Read me").with(json!({"state": lines.iter().map(|text| declared(text)).collect::<Value>()})));
    let shown = |event| {
        if let Event::Text(text) = event {
            text.into_string()
        } else {
            "\n".into()
        }
    };
    assert_mentions(
        &parse(&scope.markdown(json!({}))).map(shown).collect::<String>(),
        &lines,
    );
}

#[test]
fn ordinary_prose_is_left_pleasant_to_read_as_raw_text() {
    let prose = "Fix parse_row (see PC-142): 3 of 12 tests fail, in src/main.rs. 中文，也一样！";
    let scope = scope("Pleasant");
    scope.hand_off(work(prose));
    assert_mentions(&scope.markdown(json!({})), &[prose]);
}

#[test]
fn blockers_come_before_the_other_scopes() {
    let (root, _) = crate::report::project();
    let markdown = root.markdown(json!({}));
    let places = ["Blockers", "Z payments", "M 搜索", "A login"].map(|word| markdown.find(word).expect(word));
    assert!(
        places[0] < places[1] && places[1] < places[2].min(places[3]),
        "{markdown}"
    );
}
