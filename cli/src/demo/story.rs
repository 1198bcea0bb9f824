//! Two weeks of a made-up project, with something for every section of a report.

use std::ops::Range;

use powercontext_gateway::Api;
use powercontext_model::{Clock, Result, clock::DAY};
use powercontext_proto::{
    ActivityBatch, AdapterKind, CatalogState, Disposition, OutcomeStatus, ReceiptStatus, RememberRequest, ScopeKind,
    SyncActivitiesRequest, UpdateProfileRequest,
};

use super::steps::{self, Note, Project};

const OWNER: &str = "owner";
const CLAUDE: &str = "claude-code";
const CODEX: &str = "codex";

const PAYMENTS: &str = "Take card payments at checkout";
const SEARCH: &str = "Suggest addresses while the customer types";

struct Story<'a> {
    project: Project<'a>,
    week: Range<i64>,
}

/// The Scopes that began in the week before.
struct Earlier {
    payments: String,
    rounding: String,
    search: String,
    wallet: String,
}

/// Tells the story in `week` and the seven days before it. Returns the project's Scope.
pub async fn tell(api: &Api, clock: &Clock, week: Range<i64>, locale: &str, timezone: &str) -> Result<String> {
    steps::set(clock, week.start - 7 * DAY);
    let profile = UpdateProfileRequest {
        key: Some("checkout".into()),
        default_locale: Some(locale.into()),
        timezone: Some(timezone.into()),
        ..Default::default()
    };
    let story = Story {
        project: Project::new(api, clock, "Checkout", profile).await?,
        week,
    };
    let earlier = story.week_before().await?;
    story.fix_rounding(&earlier.rounding).await?;
    story.block_payments(&earlier.payments).await?;
    story.at(39).set_state(&earlier.wallet, CatalogState::Archived).await?;
    story.ask_about_search(&earlier.search).await?;
    story.fail_receipts().await?;
    story.begin_refunds(&earlier.payments).await?;

    clock.shift(0);
    story.project.scan(Vec::new()).await?;
    story
        .project
        .record(AdapterKind::CodingSession, ActivityBatch::default())
        .await?;
    api.sync_handoff_report_activities(SyncActivitiesRequest::default())
        .await?;
    Ok(story.project.root)
}

impl Story<'_> {
    /// The project, with its clock at so many hundredths into the week; below zero, into the week before.
    fn at(&self, hundredths: i64) -> &Project<'_> {
        let length = if hundredths < 0 {
            7 * DAY
        } else {
            self.week.end - self.week.start
        };
        steps::set(self.project.clock, self.week.start + length / 100 * hundredths);
        &self.project
    }

    async fn week_before(&self) -> Result<Earlier> {
        let project = self.at(-94);
        let payments = project.work("Card payments", "payments", ScopeKind::Feature).await?;
        let rounding = project.work("Tax rounding", "rounding", ScopeKind::Bug).await?;
        let search = project.work("Address search", "address", ScopeKind::Feature).await?;
        let wallet = project.work("Wallet payments", "wallet", ScopeKind::Research).await?;
        project
            .contract(
                OWNER,
                &wallet,
                "Find out what wallet payments would cost",
                "There is an estimate",
            )
            .await?;
        let carts = project.work("Saved carts", "carts", ScopeKind::Feature).await?;
        project
            .contract(
                OWNER,
                &payments,
                PAYMENTS,
                "A test card pays for an order, with 3-D Secure",
            )
            .await?;
        let convention = RememberRequest {
            scope_id: project.root.clone(),
            kind: "convention".into(),
            text: "Amounts are integer cents".into(),
            ..Default::default()
        };
        project.api.remember_memory(convention).await?;
        let note = Note {
            objective: "Keep a signed-in customer's cart between visits",
            state: &["Carts are stored with the account"],
            next: Some("Merge a guest's cart at sign-in"),
            ..Note::default()
        };
        self.at(-92).hand_off(CODEX, &carts, note).await?;

        self.at(-80)
            .commit(CLAUDE, "Add the payment intent client", &payments)
            .await?;
        let note = Note {
            objective: PAYMENTS,
            state: &["Payment intents are created and confirmed"],
            next: Some("Add the 3-D Secure challenge"),
            to: Some(CODEX),
            ..Note::default()
        };
        self.at(-78).hand_off(CLAUDE, &payments, note).await?;
        self.at(-65)
            .commit(CODEX, "Reproduce the one-cent difference", &rounding)
            .await?;
        let note = Note {
            objective: "Make invoice totals match the cart",
            state: &["Tax is rounded per line in the cart, and per order on the invoice"],
            next: Some("Round per order in both"),
            to: Some(CLAUDE),
            ..Note::default()
        };
        self.at(-63).hand_off(CODEX, &rounding, note).await?;
        self.at(-50).ship("release-bot", "Update dependencies", None).await?;
        Ok(Earlier {
            payments,
            rounding,
            search,
            wallet,
        })
    }

    async fn fix_rounding(&self, rounding: &str) -> Result<()> {
        self.at(6).accept(CLAUDE, rounding).await?;
        self.at(8)
            .ship(CLAUDE, "Round tax once per order", Some(rounding))
            .await?;
        self.at(10)
            .ship(CLAUDE, "Test totals against 500 past invoices", Some(rounding))
            .await?;
        let result = "All 500 sample invoices now match their carts";
        self.at(11)
            .outcome(CLAUDE, rounding, OutcomeStatus::Succeeded, result)
            .await?;
        self.at(21).close(OWNER, rounding).await?;
        Ok(())
    }

    async fn block_payments(&self, payments: &str) -> Result<()> {
        self.at(22).session(CODEX, payments).await?;
        self.project.accept(CODEX, payments).await?;
        self.at(24)
            .commit(CODEX, "Add the 3-D Secure challenge", payments)
            .await?;
        self.at(36).commit(CODEX, "Verify webhook signatures", payments).await?;
        let note = Note {
            objective: PAYMENTS,
            state: &["3-D Secure works with the test cards", "There are no live API keys"],
            next: Some("Get the keys from the finance team"),
            omissions: &["Refunds have not been tried"],
            disposition: Some(Disposition::Blocked),
            to: None,
        };
        self.at(38).hand_off(CODEX, payments, note).await?;
        Ok(())
    }

    async fn ask_about_search(&self, search: &str) -> Result<()> {
        self.at(40).commit(OWNER, "Build the suggestion list", search).await?;
        let note = Note {
            objective: SEARCH,
            state: &["Suggestions appear after three characters"],
            next: Some("Filter the suggestions by delivery area"),
            to: Some(CODEX),
            ..Note::default()
        };
        self.at(42).hand_off(OWNER, search, note).await?;
        let question = Some("Should PO boxes be suggested?");
        self.at(55)
            .answer(CODEX, search, ReceiptStatus::NeedsClarification, question)
            .await?;
        self.at(56)
            .ship("reviewer", "Fix the shipping cost shown for gift cards", None)
            .await
    }

    async fn fail_receipts(&self) -> Result<()> {
        let receipts = self
            .at(57)
            .work("Email receipts", "receipts", ScopeKind::Feature)
            .await?;
        let objective = "Email a receipt after each order";
        self.project
            .contract(OWNER, &receipts, objective, "A test order's receipt arrives")
            .await?;
        self.at(58).session(CLAUDE, &receipts).await?;
        self.at(59)
            .commit(CLAUDE, "Draft the receipt template", &receipts)
            .await?;
        let result = "The mail provider rejects our sender domain";
        self.at(72)
            .outcome(CLAUDE, &receipts, OutcomeStatus::Failed, result)
            .await?;
        Ok(())
    }

    async fn begin_refunds(&self, payments: &str) -> Result<()> {
        let profile = UpdateProfileRequest {
            key: Some("refunds".into()),
            ..Default::default()
        };
        let refunds = self.at(73).scope("Refunds", Some(payments), profile).await?;
        let note = Note {
            objective: "Refund an order in part or in full",
            state: &["Full refunds work in the sandbox"],
            next: Some("Add partial refunds"),
            to: Some(CODEX),
            ..Note::default()
        };
        self.at(74).hand_off(CLAUDE, &refunds, note).await?;
        self.at(75).accept(CODEX, &refunds).await?;
        self.at(77).commit(CODEX, "Start on partial refunds", &refunds).await
    }
}
