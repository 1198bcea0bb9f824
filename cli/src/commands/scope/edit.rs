//! Creating and changing a Scope together with its profile.

use powercontext_model::{Code, Error, Result, clock, ids, text::composed};
use powercontext_proto::*;

use super::{Named, list::show};
use crate::{input::Choice, output::Output, session::Session};

#[derive(clap::Args, Default)]
pub struct Fields {
    #[arg(long)]
    pub summary: Option<String>,
    #[arg(long, value_name = "ID|KEY")]
    pub parent: Option<String>,
    /// A Scope whose memory and experience this one reads
    #[arg(long, value_name = "ID|KEY")]
    pub context: Vec<String>,
    /// A pointer to something outside, such as issue=PC-142
    #[arg(long, value_name = "KIND=VALUE")]
    pub reference: Vec<String>,
    /// A short name, unique in the project
    #[arg(long)]
    pub key: Option<String>,
    #[arg(long)]
    pub kind: Option<Choice<ScopeKind>>,
    #[arg(long)]
    pub label: Vec<String>,
    /// The language of its reports, and of those beneath it
    #[arg(long, value_parser = ["en", "zh-CN"])]
    pub locale: Option<String>,
    /// An IANA name, for its periods and those beneath it
    #[arg(long)]
    pub timezone: Option<String>,
}

#[derive(clap::Args)]
pub struct Create {
    #[arg(required_unless_present = "title_flag")]
    title: Option<String>,
    #[arg(long = "title", hide = true, conflicts_with = "title")]
    title_flag: Option<String>,
    #[command(flatten)]
    fields: Fields,
}

#[derive(clap::Args)]
pub struct Update {
    #[command(flatten)]
    named: Named,
    #[arg(long)]
    title: Option<String>,
    #[command(flatten)]
    fields: Fields,
    /// Empty a field. A list that is given replaces the old one
    #[arg(long, value_name = "FIELD", value_parser = ["parent", "context", "references", "key", "kind", "labels", "locale", "timezone"])]
    clear: Vec<String>,
}

impl Fields {
    /// Lays what was given over a Scope and its profile.
    async fn apply(self, session: &Session<'_>, scope: &mut Scope, profile: &mut ScopeProfile) -> Result<()> {
        fn replace<T>(old: &mut Vec<T>, new: Vec<T>) {
            if !new.is_empty() {
                *old = new;
            }
        }
        let mut context = Vec::new();
        for name in &self.context {
            context.push(session.find(name).await?.scope_id);
        }
        if let Some(parent) = &self.parent {
            scope.parent_scope_id = Some(session.find(parent).await?.scope_id);
        }
        let reference = |text: &String| {
            let (kind, value) = text
                .split_once('=')
                .ok_or_else(|| Error::invalid("--reference", "must be KIND=VALUE"))?;
            Ok(ExternalReference {
                kind: kind.trim().into(),
                value: value.into(),
            })
        };
        replace(
            &mut scope.external_references,
            self.reference.iter().map(reference).collect::<Result<_>>()?,
        );
        replace(&mut scope.context_references, context);
        replace(&mut profile.labels, self.label);
        self.summary.into_iter().for_each(|summary| scope.summary = summary);
        profile.key = self.key.or(profile.key.take());
        profile.kind = self.kind.map(|kind| kind.0.into()).or(profile.kind);
        profile.default_locale = self.locale.or(profile.default_locale.take());
        profile.timezone = self.timezone.or(profile.timezone.take());
        // These are two writes, so what the second would refuse is refused before the first.
        if profile
            .timezone
            .as_ref()
            .is_some_and(|zone| clock::zone(zone.trim()).is_none())
        {
            return Err(Error::invalid(
                "--timezone",
                "must be an IANA name, such as Asia/Shanghai",
            ));
        }
        profile.check()?;
        refuse_taken_key(session, scope, profile).await
    }
}

async fn refuse_taken_key(session: &Session<'_>, scope: &Scope, profile: &ScopeProfile) -> Result<()> {
    let Some(key) = &profile.key else { return Ok(()) };
    let request = ListProfilesRequest {
        key: Some(composed(key)),
        include_archived: true,
        ..Default::default()
    };
    let root = session.lineage(scope.clone()).await?.pop().unwrap_or_default();
    for holder in session
        .api
        .list_scope_profiles(request)
        .await?
        .items
        .iter()
        .filter(|holder| holder.scope_id != scope.scope_id)
    {
        let lineage = session.lineage(session.get(&holder.scope_id).await?).await?;
        if lineage.last().is_some_and(|theirs| theirs.scope_id == root.scope_id)
            || (lineage.len() == 1 && scope.parent_scope_id.is_none())
        {
            let advice = format!("Choose another, or run `powercontext scope use {}`.", holder.scope_id);
            return Err(Code::ScopeProfileConflict.error(format!("The key {key:?} is taken. {advice}")));
        }
    }
    Ok(())
}

async fn save_profile(session: &Session<'_>, scope_id: &str, profile: ScopeProfile) -> Result<()> {
    let ScopeProfile {
        key,
        kind,
        labels,
        catalog_state,
        default_locale,
        timezone,
        version,
        ..
    } = profile;
    let request = UpdateProfileRequest {
        scope_id: scope_id.into(),
        expected_version: version,
        catalog_state: Some(catalog_state),
        key,
        kind,
        labels,
        default_locale,
        timezone,
    };
    session.api.update_scope_profile(request).await.map(drop)
}

pub async fn make(session: &Session<'_>, title: String, fields: Fields) -> Result<Scope> {
    let blank = ScopeProfile {
        catalog_state: CatalogState::Included.into(),
        ..Default::default()
    };
    let (mut scope, mut profile) = (
        Scope {
            summary: title.clone(),
            title,
            ..Default::default()
        },
        blank.clone(),
    );
    fields.apply(session, &mut scope, &mut profile).await?;
    let Scope {
        title,
        summary,
        parent_scope_id,
        context_references,
        external_references,
        ..
    } = scope;
    let request = CreateScopeRequest {
        title,
        summary,
        parent_scope_id,
        context_references,
        external_references,
        idempotency_key: ids::hex("cli:"),
    };
    let scope = session.api.create_scope(request).await?;
    if profile != blank {
        save_profile(session, &scope.scope_id, profile).await?;
    }
    Ok(scope)
}

pub async fn create(session: &Session<'_>, args: Create) -> Result<Output> {
    show(
        session,
        &make(session, args.title.or(args.title_flag).unwrap_or_default(), args.fields).await?,
        "Created ",
    )
    .await
}

pub async fn update(session: &Session<'_>, args: Update) -> Result<Output> {
    let old = args.named.resolve(session).await?;
    let old_profile = session.profile(&old).await?;
    let (mut scope, mut profile) = (
        Scope {
            title: args.title.unwrap_or(old.title.clone()),
            ..old.clone()
        },
        old_profile.clone(),
    );
    for field in &args.clear {
        match field.as_str() {
            "parent" => scope.parent_scope_id = None,
            "context" => scope.context_references.clear(),
            "references" => scope.external_references.clear(),
            "key" => profile.key = None,
            "kind" => profile.kind = None,
            "labels" => profile.labels.clear(),
            "locale" => profile.default_locale = None,
            _ => profile.timezone = None,
        }
    }
    args.fields.apply(session, &mut scope, &mut profile).await?;
    if scope != old {
        let Scope {
            scope_id,
            title,
            summary,
            parent_scope_id,
            context_references,
            external_references,
            version,
        } = scope;
        let request = UpdateScopeRequest {
            scope_id,
            expected_version: version,
            title,
            summary,
            parent_scope_id,
            context_references,
            external_references,
        };
        scope = session.api.update_scope(request).await?;
    }
    if profile != old_profile {
        save_profile(session, &scope.scope_id, profile).await?;
    }
    show(session, &scope, "Updated ").await
}

pub async fn archive(session: &Session<'_>, scope: Scope, undo: bool) -> Result<Output> {
    let (state, said) = if undo {
        (CatalogState::Included, "Restored ")
    } else {
        (CatalogState::Archived, "Archived ")
    };
    save_profile(
        session,
        &scope.scope_id,
        ScopeProfile {
            catalog_state: state.into(),
            ..session.profile(&scope).await?
        },
    )
    .await?;
    show(session, &scope, said).await
}
