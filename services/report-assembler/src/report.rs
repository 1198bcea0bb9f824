//! One report, from its request to its document.

use powercontext_model::{Error, Result, export, words::Locale};
use powercontext_proto::{Detail, Document, Report, ReportRequest, SelectionConsistency};
use powercontext_rpc::{blocking, metrics::METRICS};
use tokio::sync::OwnedSemaphorePermit;

use crate::{
    Service,
    assemble::{self, QUIET_AFTER},
    canonical::Canonical,
    document::{self, Format, Output},
    freeze,
    frozen::{Extras, Frozen},
    limits, markdown, summary,
};

/// A model without its own digest, and the right to write it out.
struct Built {
    report: Report,
    locale: Locale,
    permit: OwnedSemaphorePermit,
}

pub async fn document(service: &Service, request: ReportRequest) -> Result<Document> {
    let format = Format::parse(request.format.as_deref())?;
    let (download, unless) = (request.download, request.unless_selection_digest.clone());
    let Some(Built { report, locale, permit }) = build(service, request, format).await? else {
        return Ok(Document {
            format: format.name().into(),
            selection_digest: unless.unwrap_or_default(),
            ..Default::default()
        });
    };
    let name = report
        .period
        .as_ref()
        .map_or("report".into(), |period| format!("report-{}", period.preset));
    let output = Output {
        format,
        locale,
        download: download.then_some(name),
        selection_digest: report.selection_digest.clone(),
        scopes: report.scopes.len(),
    };
    blocking(move || {
        // The permit is held here, so that a caller who gives up does not free it while the work goes on.
        let _permit = permit;
        output.write(&report, |digest| {
            if report.detail() == Detail::Brief {
                return markdown::brief(&report, locale);
            }
            let mut text = markdown::report(&report, locale, digest);
            if download && let Some(envelope) = &report.exact_selection {
                export::seal(&mut text, envelope);
            }
            text
        })
    })
    .await
}

pub async fn message(service: &Service, mut request: ReportRequest) -> Result<Report> {
    request.unless_selection_digest = None;
    let built = build(service, request, Format::Json).await?;
    let Built { mut report, permit, .. } =
        built.ok_or_else(|| Error::internal("an unconditional report was skipped"))?;
    blocking(move || {
        let _permit = permit;
        report.report_digest = Canonical::of(&report, 0)?.digest;
        Ok(report)
    })
    .await
}

/// `None` if the caller has this selection already.
async fn build(service: &Service, mut request: ReportRequest, format: Format) -> Result<Option<Built>> {
    let locale = document::requested_locale(request.locale.as_deref())?;
    let mut permit = service.permit().await?;
    let detail = match request.detail() {
        Detail::Unspecified => Detail::Full,
        detail => detail,
    };
    let (mut frozen, consistency) = match request.exact_selection.take() {
        Some(envelope) => {
            let frozen = freeze::replay::exact(service, &request, envelope, detail.into()).await?;
            (frozen, SelectionConsistency::ExactInput)
        }
        None => (
            freeze::fresh(service, &request, detail).await?,
            SelectionConsistency::OptimisticStable,
        ),
    };
    measure(&frozen, detail)?;
    let envelope = frozen.whole_envelope();
    let selection_digest = Canonical::of(&envelope, 0)?.digest;
    if request.unless_selection_digest.as_ref() == Some(&selection_digest) {
        return Ok(None);
    }
    let generated_at = service.clock.now();
    let extras = Extras {
        evidence_checks: request.include_evidence_checks.unwrap_or(true) && detail != Detail::Brief,
        history: request.include_history,
    };
    frozen.read_handoffs(service, extras).await?;
    if frozen.envelope.period.is_some() {
        frozen.read_baselines(service, extras).await?;
        frozen.read_later_activity(service).await?;
        frozen
            .read_work_records(service, |row| {
                row.entry.period.as_ref().map_or(0, |own| own.new_work_record_count)
            })
            .await?;
    }
    if detail == Detail::Brief {
        let as_of = assemble::as_of(frozen.envelope.period.as_ref(), generated_at);
        frozen.read_silence(service, as_of - QUIET_AFTER..as_of).await?;
    }

    let locale = locale.unwrap_or_else(|| document::own_locale(&frozen));
    let heading = Report {
        schema: Report::SCHEMA.into(),
        trust: Report::TRUST.into(),
        renderer_version: Report::RENDERER_VERSION.into(),
        locale: locale.tag().into(),
        format: format.name().into(),
        detail: detail.into(),
        generated_at,
        selection_consistency: consistency.into(),
        exact_selection: Some(envelope),
        selection_digest,
        ..Default::default()
    };
    let mut report = assemble::report(frozen, heading);
    if request.include_generated_summary {
        // A slow model must not hold up other reports.
        drop(permit);
        report.generated_summary = Some(summary::generate(service.summarizer.as_ref(), &report).await);
        permit = service.permit().await?;
    }
    Ok(Some(Built { report, locale, permit }))
}

/// Records the selection's size, and refuses a period with more events than a report lists.
fn measure(frozen: &Frozen, detail: Detail) -> Result<()> {
    let events: i64 = frozen.rows.iter().map(|row| row.entry.activity_count).sum();
    let scopes = [
        ("candidate", frozen.envelope.total_included_scopes),
        ("selected", frozen.rows.len() as i64),
    ];
    for (stage, count) in scopes {
        METRICS
            .report_scopes
            .get_or_create(&[("stage", stage)])
            .observe(count as f64);
    }
    METRICS.report_events.observe(events as f64);
    if frozen.envelope.period.is_some() && detail == Detail::Full {
        limits::check_listed_events(events.max(frozen.shipped.count), frozen.rows.len())?;
    }
    Ok(())
}
