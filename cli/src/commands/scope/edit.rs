//! Creating and changing a Scope together with its profile.

use clap::ValueEnum;
use powercontext_model::{Code, Error, Result, clock, ids, words::Locale};
use powercontext_proto::{
    CatalogState, Check, CreateScopeRequest, ExternalReference, Scope, ScopeKind, ScopeProfile, UpdateProfileRequest,
    UpdateScopeRequest,
};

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
    #[arg(long, value_name = "en|zh-CN")]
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
    /// Empty a field. A list that is given replaces the old one, but --context keeps the Scopes above
    #[arg(long, value_name = "FIELD", ignore_case = true)]
    clear: Vec<Field>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Field {
    Parent,
    Context,
    References,
    Key,
    Kind,
    Labels,
    Locale,
    Timezone,
}

impl Fields {
    /// Lays what was given over a Scope and its profile. These are two writes, so what the second would refuse is
    /// refused here, before the first.
    async fn apply(self, session: &Session<'_>, scope: &mut Scope, profile: &mut ScopeProfile) -> Result<()> {
        if let Some(summary) = self.summary {
            scope.summary = summary;
        }
        if let Some(parent) = &self.parent {
            scope.parent_scope_id = Some(session.find(parent).await?.scope_id);
        }
        if !self.context.is_empty() {
            // A piece of work goes on reading its project's notes, unless the list is cleared.
            let lineage = session.lineage(scope.clone()).await?;
            let references = &mut scope.context_references;
            references.retain(|id| lineage.iter().any(|above| above.scope_id == *id));
            for name in &self.context {
                references.push(session.find(name).await?.scope_id);
            }
            references.sort();
            references.dedup();
        }
        if !self.reference.is_empty() {
            scope.external_references = self
                .reference
                .iter()
                .map(|text| reference(text))
                .collect::<Result<_>>()?;
        }
        if !self.label.is_empty() {
            profile.labels = self.label;
        }
        if let Some(key) = self.key {
            profile.key = Some(key);
        }
        if let Some(Choice(kind)) = self.kind {
            profile.set_kind(kind);
        }
        if let Some(locale) = &self.locale {
            profile.default_locale = Some(Locale::typed("--locale", locale)?.tag().into());
        }
        if let Some(zone) = self.timezone {
            if clock::zone(zone.trim()).is_none() {
                return Err(Error::invalid(
                    "--timezone",
                    "must be an IANA name, such as Asia/Shanghai",
                ));
            }
            profile.timezone = Some(zone);
        }
        profile.check()?;
        match &profile.key {
            Some(key) => refuse_taken_key(session, scope, key).await,
            None => Ok(()),
        }
    }
}

fn reference(text: &str) -> Result<ExternalReference> {
    let (kind, value) = text
        .split_once('=')
        .ok_or_else(|| Error::invalid("--reference", "must be KIND=VALUE"))?;
    Ok(ExternalReference {
        kind: kind.trim().into(),
        value: value.into(),
    })
}

/// A key is unique in its project, and among the top-level Scopes.
async fn refuse_taken_key(session: &Session<'_>, scope: &Scope, key: &str) -> Result<()> {
    let top_id = async |scope: Scope| Ok::<_, Error>(session.lineage(scope).await?.pop().map(|top| top.scope_id));
    for holder_id in session.with_key(key, None).await? {
        if holder_id == scope.scope_id {
            continue;
        }
        let holder = session.get(&holder_id).await?;
        let are_both_top = holder.parent_scope_id.is_none() && scope.parent_scope_id.is_none();
        if are_both_top || top_id(holder).await? == top_id(scope.clone()).await? {
            let join = session.word(
                format!("run `powercontext scope use {holder_id}`"),
                "join it with `switch_scope`".into(),
            );
            return Err(
                Code::ScopeProfileConflict.error(format!("The key {key:?} is taken. Choose another, or {join}."))
            );
        }
    }
    Ok(())
}

async fn save_profile(session: &Session<'_>, scope_id: &str, profile: ScopeProfile) -> Result<()> {
    let request = UpdateProfileRequest {
        scope_id: scope_id.into(),
        expected_version: profile.version,
        catalog_state: Some(profile.catalog_state),
        key: profile.key,
        kind: profile.kind,
        labels: profile.labels,
        default_locale: profile.default_locale,
        timezone: profile.timezone,
    };
    session.api.update_scope_profile(request).await?;
    Ok(())
}

pub async fn make(session: &Session<'_>, title: String, fields: Fields) -> Result<Scope> {
    let blank = ScopeProfile {
        catalog_state: CatalogState::Included.into(),
        ..Default::default()
    };
    let mut profile = blank.clone();
    let mut draft = Scope {
        summary: title.clone(),
        title,
        ..Default::default()
    };
    fields.apply(session, &mut draft, &mut profile).await?;
    let request = CreateScopeRequest {
        title: draft.title,
        summary: draft.summary,
        parent_scope_id: draft.parent_scope_id,
        context_references: draft.context_references,
        external_references: draft.external_references,
        idempotency_key: ids::hex("cli:"),
    };
    let scope = session.api.create_scope(request).await?;
    if profile != blank {
        save_profile(session, &scope.scope_id, profile).await?;
    }
    Ok(scope)
}

pub async fn create(session: &Session<'_>, args: Create) -> Result<Output> {
    let title = args.title.or(args.title_flag).expect("clap requires one of them");
    let scope = make(session, title, args.fields).await?;
    show(session, &scope, "Created ").await
}

pub async fn update(session: &Session<'_>, args: Update) -> Result<Output> {
    let old = args.named.resolve(session).await?;
    let old_profile = session.profile(&old).await?;
    let (mut scope, mut profile) = (old.clone(), old_profile.clone());
    if let Some(title) = args.title {
        scope.title = title;
    }
    for field in args.clear {
        match field {
            Field::Parent => scope.parent_scope_id = None,
            Field::Context => scope.context_references.clear(),
            Field::References => scope.external_references.clear(),
            Field::Key => profile.key = None,
            Field::Kind => profile.kind = None,
            Field::Labels => profile.labels.clear(),
            Field::Locale => profile.default_locale = None,
            Field::Timezone => profile.timezone = None,
        }
    }
    args.fields.apply(session, &mut scope, &mut profile).await?;
    if scope != old {
        let request = UpdateScopeRequest {
            scope_id: scope.scope_id,
            expected_version: scope.version,
            title: scope.title,
            summary: scope.summary,
            parent_scope_id: scope.parent_scope_id,
            context_references: scope.context_references,
            external_references: scope.external_references,
        };
        scope = session.api.update_scope(request).await?;
    }
    if profile != old_profile {
        save_profile(session, &scope.scope_id, profile).await?;
    }
    show(session, &scope, "Updated ").await
}

pub async fn set_state(session: &Session<'_>, scope: Scope, state: CatalogState) -> Result<Output> {
    let mut profile = session.profile(&scope).await?;
    profile.set_catalog_state(state);
    save_profile(session, &scope.scope_id, profile).await?;
    let said = match state {
        CatalogState::Archived => "Archived ",
        _ => "Restored ",
    };
    show(session, &scope, said).await
}
