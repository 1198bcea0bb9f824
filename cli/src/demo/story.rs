//! Two weeks of a made-up project, with something for every section of a report.

use std::ops::Range;

use powercontext_gateway::Api;
use powercontext_model::{Clock, Result};
use powercontext_proto::*;

use super::steps::Story;

/// Returns the project's Scope.
pub async fn tell(api: &Api, clock: &Clock, week: Range<i64>, locale: &str, timezone: &str) -> Result<String> {
    let mut story = Story {
        api,
        clock,
        week,
        root: String::new(),
    };
    story.at(-90);
    let profile = UpdateProfileRequest {
        key: Some("checkout".into()),
        default_locale: Some(locale.into()),
        timezone: Some(timezone.into()),
        ..Default::default()
    };
    story.root = story.scope("Checkout", None, profile).await?;
    let told = async {
        let scopes = last_week(&story).await?;
        this_week(&story, scopes).await
    };
    told.await.map(|()| story.root)
}

async fn last_week(story: &Story<'_>) -> Result<[String; 4]> {
    let payments = story.work("Card payments", "payments", ScopeKind::Feature).await?;
    let rounding = story.work("Tax rounding", "rounding", ScopeKind::Bug).await?;
    let search = story.work("Address search", "address", ScopeKind::Feature).await?;
    let spike = story.work("Wallet spike", "wallet", ScopeKind::Research).await?;
    story
        .contract(
            &payments,
            "Take card payments at checkout",
            "A test card pays for an order, with 3-D Secure",
        )
        .await?;
    story
        .commit(-70, "claude-code", "Add the payment intent client", Some(&payments))
        .await?;
    story
        .hand_off(
            &payments,
            Disposition::Continuable,
            "Take card payments at checkout",
            &["Payment intents are created and confirmed"],
            Some("Add the 3-D Secure challenge"),
            &[],
        )
        .await?;
    story
        .commit(-55, "codex", "Reproduce the one-cent difference", Some(&rounding))
        .await?;
    story
        .hand_off(
            &rounding,
            Disposition::Continuable,
            "Make invoice totals match the cart",
            &["Tax is rounded per line in the cart, and per order on the invoice"],
            Some("Round per order in both"),
            &[],
        )
        .await?;
    story.commit(-40, "release-bot", "Update dependencies", None).await?;
    story
        .hand_off(
            &search,
            Disposition::Continuable,
            "Suggest addresses while the customer types",
            &["The lookup service is chosen"],
            Some("Build the suggestion list"),
            &[],
        )
        .await?;
    Ok([payments, rounding, search, spike])
}

async fn this_week(story: &Story<'_>, [payments, rounding, search, spike]: [String; 4]) -> Result<()> {
    story.at(6);
    story
        .answer(&rounding, 1, "claude-code", ReceiptStatus::Accepted, None)
        .await?;
    story
        .commit(8, "claude-code", "Round tax once per order", Some(&rounding))
        .await?;
    story
        .commit(
            10,
            "claude-code",
            "Test totals against 500 past invoices",
            Some(&rounding),
        )
        .await?;
    story
        .hand_off(
            &rounding,
            Disposition::Complete,
            "Make invoice totals match the cart",
            &["Tax is rounded once per order", "All 500 sample invoices match"],
            None,
            &[],
        )
        .await?;
    let receipt = story
        .answer(&rounding, 2, "reviewer", ReceiptStatus::Accepted, None)
        .await?;
    story
        .outcome(
            &rounding,
            receipt,
            "Make invoice totals match the cart",
            "Merged and released",
        )
        .await?;

    story.session(22, &payments, "codex").await?;
    story
        .commit(24, "codex", "Add the 3-D Secure challenge", Some(&payments))
        .await?;
    story
        .commit(36, "codex", "Verify webhook signatures", Some(&payments))
        .await?;
    let state = [
        "Payment intents are created and confirmed",
        "3-D Secure works with the test cards",
    ];
    story
        .hand_off(
            &payments,
            Disposition::Blocked,
            "Take card payments at checkout",
            &state,
            Some("Get live API keys from the finance team"),
            &["Refunds have not been tried"],
        )
        .await?;

    story.at(38);
    let receipts = story.work("Email receipts", "receipts", ScopeKind::Feature).await?;
    let refunds = story
        .scope(
            "Refunds",
            Some(&payments),
            UpdateProfileRequest {
                key: Some("refunds".into()),
                ..Default::default()
            },
        )
        .await?;
    let archive = UpdateProfileRequest {
        scope_id: spike,
        expected_version: 1,
        key: Some("wallet".into()),
        catalog_state: Some(CatalogState::Archived.into()),
        ..Default::default()
    };
    story
        .api
        .update_scope_profile(UpdateProfileRequest {
            kind: Some(ScopeKind::Research.into()),
            ..archive
        })
        .await?;
    story
        .commit(50, "claude-code", "Build the suggestion list", Some(&search))
        .await?;
    story
        .hand_off(
            &search,
            Disposition::Continuable,
            "Suggest addresses while the customer types",
            &["Suggestions appear after three characters"],
            Some("Add keyboard navigation"),
            &[],
        )
        .await?;
    story
        .answer(
            &search,
            2,
            "codex",
            ReceiptStatus::NeedsClarification,
            Some("Should PO boxes be suggested?"),
        )
        .await?;
    story.commit(53, "release-bot", "Update dependencies", None).await?;
    story.session(64, &receipts, "claude-code").await?;
    story
        .commit(66, "claude-code", "Draft the receipt template", Some(&receipts))
        .await?;
    story.at(68);
    story
        .hand_off(
            &refunds,
            Disposition::Continuable,
            "Refund an order in part or in full",
            &["Full refunds work in the sandbox"],
            Some("Add partial refunds"),
            &[],
        )
        .await?;
    story
        .answer(&refunds, 1, "codex", ReceiptStatus::Accepted, None)
        .await?;
    story
        .commit(80, "codex", "Start on partial refunds", Some(&refunds))
        .await?;
    story.commit(82, "reviewer", "Fix a typo in the README", None).await?;
    let note = RememberRequest {
        scope_id: story.root.clone(),
        kind: "convention".into(),
        text: "Amounts are integer cents".into(),
        ..Default::default()
    };
    story.api.remember_memory(note).await?;

    story.clock.shift(0);
    story.record(AdapterKind::Git, ActivityBatch::default()).await?;
    story
        .record(AdapterKind::CodingSession, ActivityBatch::default())
        .await?;
    story
        .api
        .sync_handoff_report_activities(SyncActivitiesRequest::default())
        .await
        .map(drop)
}
