//! The shapes of common credentials: a fixed start, and then a run of random characters.

pub struct Shape {
    /// What an error calls it.
    pub kind: &'static str,
    pub starts: &'static [&'static str],
    /// The least length of the random part.
    pub shortest: usize,
    /// What that part may hold besides letters and digits.
    pub punctuation: &'static str,
}

const fn shape(
    kind: &'static str,
    starts: &'static [&'static str],
    shortest: usize,
    punctuation: &'static str,
) -> Shape {
    Shape {
        kind,
        starts,
        shortest,
        punctuation,
    }
}

/// Tokens that begin with their issuer's prefix.
#[rustfmt::skip]
pub const PREFIXES: &[Shape] = &[
    shape("a PowerContext token", &["pctx_"], 26, "-_"),
    shape("a GitHub token", &["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"], 30, "_"),
    shape("a GitLab token", &["glpat-", "glrt-", "gldt-", "glptt-"], 20, "-_."),
    shape("a Slack token", &["xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xapp-"], 20, "-"),
    shape("a Slack webhook", &["hooks.slack.com/services/"], 30, "/"),
    shape("a Discord webhook", &["discord.com/api/webhooks/", "discordapp.com/api/webhooks/"], 50, "/-_"),
    shape("an AWS access key", &["AKIA", "ASIA"], 16, ""),
    shape("a Google API key", &["AIza"], 35, "-_"),
    shape("a Google OAuth credential", &["GOCSPX-", "ya29."], 24, "-_."),
    shape("an Anthropic API key", &["sk-ant-"], 24, "-_"),
    shape("an API key", &["sk-"], 32, "-_"),
    shape("a Stripe key", &["sk_live_", "sk_test_", "rk_live_", "rk_test_"], 20, ""),
    shape("a webhook's signing secret", &["whsec_"], 24, "+/="),
    shape("a Hugging Face token", &["hf_"], 30, ""),
    shape("a Groq API key", &["gsk_"], 40, ""),
    shape("an xAI API key", &["xai-"], 60, ""),
    shape("an npm token", &["npm_"], 32, ""),
    shape("a PyPI token", &["pypi-Ag"], 40, "-_"),
    shape("a RubyGems key", &["rubygems_"], 40, ""),
    shape("a Docker token", &["dckr_pat_", "dckr_oat_"], 24, "-_"),
    shape("a SendGrid key", &["SG."], 60, "-_."),
    shape("a Shopify token", &["shpat_", "shpca_", "shppa_", "shpss_"], 32, ""),
    shape("a Square token", &["sq0atp-", "sq0csp-"], 22, "-_"),
    shape("a DigitalOcean token", &["dop_v1_", "doo_v1_", "dor_v1_"], 60, ""),
    shape("a Vault token", &["hvs.", "hvb."], 24, "-_"),
    shape("a Doppler token", &["dp.pt.", "dp.st."], 40, "-_."),
    shape("a Databricks token", &["dapi"], 32, ""),
    shape("a Grafana token", &["glsa_", "glc_"], 32, "_+/="),
    shape("a Sentry token", &["sntrys_", "sntryu_"], 40, "_+/="),
    shape("a Linear API key", &["lin_api_"], 32, ""),
    shape("a Notion token", &["ntn_"], 40, ""),
    shape("a Postman API key", &["PMAK-"], 50, "-"),
    shape("an Atlassian token", &["ATATT3"], 60, "-_="),
    shape("a Tailscale key", &["tskey-"], 30, "-"),
    shape("an age key", &["AGE-SECRET-KEY-1"], 50, ""),
];

/// Values that are known by the name before them, in any letter case.
#[rustfmt::skip]
pub const LABELS: &[Shape] = &[
    shape("an AWS secret key", &["aws_secret_access_key", "SecretAccessKey"], 40, "+/"),
    shape("an Azure key", &["AccountKey", "SharedAccessKey"], 40, "+/="),
    shape("a bearer token", &["Bearer"], 24, "-_.+/="),
    shape("a password in a header", &["Authorization: Basic"], 16, "+/="),
];
