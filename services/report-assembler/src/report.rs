//! One report, from its request to its document.

use powercontext_model::{Error, Result, digest, export, words::Locale};
use powercontext_proto::*;
use powercontext_rpc::{blocking, metrics::METRICS};
use tokio::sync::{SemaphorePermit, oneshot};

use crate::{
    Service, assemble,
    canonical::Canonical,
    document::{Output, too_large},
    freeze,
    frozen::{Frozen, MOST_EVENTS},
    markdown, summary,
};

/// Writing out more Scopes and events than this would hold up the requests that share its thread.
const INLINE_ITEMS: usize = 200;

pub async fn document(service: &Service, request: ReportRequest) -> Result<Document> {
    let output = Output::new(request.format.as_deref(), request.locale.as_deref(), request.download)?;
    let unless = request.unless_selection_digest.clone();
    let Some((report, locale, _turn)) = build(service, request, &output).await? else {
        return Ok(Document {
            format: output.format.into(),
            selection_digest: unless.unwrap_or_default(),
            ..Default::default()
        });
    };
    let items = report
        .scopes
        .iter()
        .map(|scope| 1 + scope.activities.len())
        .sum::<usize>()
        + report.unassigned_activity.len();
    let write = move |report: &Report| {
        let name = report
            .period
            .as_ref()
            .map_or("report".into(), |period| format!("report-{}", period.preset));
        let markdown = |digest: &str| {
            let mut text = markdown::report(report, locale, digest);
            if output.download
                && let Some(envelope) = &report.exact_selection
            {
                export::seal(&mut text, envelope);
            }
            text
        };
        output.write(
            report,
            &name,
            &report.selection_digest,
            report.scopes.len(),
            locale,
            markdown,
        )
    };
    // Freeing the model takes a tenth of the time, so either way it comes after the reply.
    if items <= INLINE_ITEMS {
        let document = write(&report);
        tokio::spawn(async { drop(report) });
        return document;
    }
    let (send, written) = oneshot::channel();
    tokio::task::spawn_blocking(move || send.send(write(&report)).ok());
    written.await.map_err(Error::internal)?
}

pub async fn message(service: &Service, request: ReportRequest) -> Result<Report> {
    let output = Output::new(Some("json"), request.locale.as_deref(), false)?;
    let built = build(
        service,
        ReportRequest {
            unless_selection_digest: None,
            ..request
        },
        &output,
    )
    .await?;
    let (report, _, _turn) = built.ok_or_else(|| Error::internal("an unconditional report was skipped"))?;
    blocking(move || {
        Ok(Report {
            report_digest: Canonical::of(&report, 0)?.digest,
            ..report
        })
    })
    .await
}

/// The model without its own digest; `None` if the caller has this selection already.
async fn build<'a>(
    service: &'a Service,
    mut request: ReportRequest,
    output: &Output,
) -> Result<Option<(Report, Locale, SemaphorePermit<'a>)>> {
    let mut turn = service.turns.acquire().await.map_err(Error::internal)?;
    let detail = if request.detail() == Detail::Summary {
        Detail::Summary
    } else {
        Detail::Full
    };
    let (mut frozen, consistency) = match request.exact_selection.take() {
        Some(envelope) => (
            freeze::replay::exact(service, &request, envelope, detail == Detail::Full).await?,
            SelectionConsistency::ExactInput,
        ),
        None => (
            freeze::fresh(service, &request, detail == Detail::Full).await?,
            SelectionConsistency::OptimisticStable,
        ),
    };
    measure(&frozen, detail)?;
    let envelope = frozen.whole_envelope();
    let selection_digest = digest::of_message(&envelope)?;
    if request.unless_selection_digest.as_ref() == Some(&selection_digest) {
        return Ok(None);
    }
    let check_evidence = request.include_evidence_checks.unwrap_or(true);
    frozen
        .read_handoffs(service, check_evidence, request.include_history)
        .await?;
    frozen.read_baselines(service, check_evidence).await?;

    let locale = output.locale(&frozen);
    let heading = Report {
        schema: Report::SCHEMA.into(),
        trust: Report::TRUST.into(),
        renderer_version: Report::RENDERER_VERSION.into(),
        locale: locale.tag().into(),
        format: output.format.into(),
        detail: detail.into(),
        generated_at: service.clock.now(),
        selection_consistency: consistency.into(),
        exact_selection: Some(envelope),
        selection_digest,
        ..Default::default()
    };
    let mut report = assemble::report(frozen, heading);
    if request.include_generated_summary {
        // A slow model must not hold up other reports.
        drop(turn);
        report.generated_summary = Some(summary::generate(service.summarizer.as_ref(), &report).await);
        turn = service.turns.acquire().await.map_err(Error::internal)?;
    }
    Ok(Some((report, locale, turn)))
}

/// Records the selection's size, and refuses a period with more events than a report lists.
fn measure(frozen: &Frozen, detail: Detail) -> Result<()> {
    // An event takes about this much.
    const EVENT_BYTES: usize = 600;
    let events: i64 = frozen.rows.iter().map(|row| row.entry.activity_count).sum();
    METRICS
        .report_scopes
        .get_or_create(&[("stage", "candidate")])
        .observe(frozen.envelope.total_included_scopes as f64);
    METRICS
        .report_scopes
        .get_or_create(&[("stage", "selected")])
        .observe(frozen.rows.len() as f64);
    METRICS.report_events.observe(events as f64);
    if events > MOST_EVENTS && frozen.envelope.period.is_some() && detail == Detail::Full {
        let reason =
            "selects over 20,000 events. Take a shorter period, filter by source, or ask for the detail summary";
        let error = too_large(reason, events as usize * EVENT_BYTES, frozen.rows.len());
        return Err(error.with(serde_json::json!({"selected_events": events})));
    }
    Ok(())
}
