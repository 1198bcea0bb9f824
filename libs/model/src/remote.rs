//! One spelling for a Git remote, with no secret in it. Clients apply it before sending, and the catalog again.

use url::Url;

/// `https://host/path` for any network remote; `None` for a local path, which must not leave its machine.
pub fn normalize(remote: &str) -> Option<String> {
    let remote = remote.trim();
    let url = match remote.split_once("://") {
        // An unknown scheme keeps the host's case and spelling, so read every remote as HTTPS.
        Some((scheme, _)) if scheme.eq_ignore_ascii_case("file") => return None,
        Some((_, rest)) => format!("https://{rest}"),
        None => {
            // As in Git: `[user@]host:path`, unless a slash comes before the colon. One letter is a Windows drive.
            let (host, path) = remote
                .split_once(':')
                .filter(|(host, _)| host.len() > 1 && !host.contains(['/', '\\']))?;
            // `user:secret@host:path` is no remote to Git, and `transport::address` may be a command.
            if path.contains('@') || path.starts_with(':') {
                return None;
            }
            format!("https://{host}/{path}")
        }
    };
    // A password with an unescaped `/`, `?` or `#` would end the authority early, and be kept as part of the path.
    let url = Url::parse(&format!("https://{}", url["https://".len()..].rsplit('@').next()?)).ok()?;
    let mut path = url
        .path_segments()?
        .filter(|segment| !segment.is_empty())
        .collect::<Vec<_>>()
        .join("/");
    while let Some(bare) = path.strip_suffix(".git").or(path.strip_suffix('/')) {
        path = bare.to_owned();
    }
    // The port is left out: one repository has different ones for SSH and for HTTPS.
    let normal = Url::parse(&format!("https://{}/{path}", url.host_str()?)).ok()?;
    (normal.path() == format!("/{path}") && !path.is_empty()).then(|| normal.into())
}

/// Whether two normalized remotes end in the same owner and name, in any letter case.
///
/// One repository often has remotes that differ before that: an SSH host alias, or a forge whose SSH and HTTPS addresses
/// have different hosts and prefixes, as Azure DevOps and Bitbucket do. A fork has another owner.
pub fn have_same_name(one: &str, other: &str) -> bool {
    let name = |remote: &str| -> Vec<String> {
        let path = remote.split('/').skip(3).filter(|segment| *segment != "_git");
        let mut segments: Vec<_> = path.map(str::to_lowercase).collect();
        segments.split_off(segments.len().saturating_sub(2))
    };
    name(one) == name(other)
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    #[test]
    fn spellings_of_one_remote_agree() {
        let spellings = [
            "git@host:o/r.git",
            "host:/o/r",
            "ssh://git@host/o/r",
            "ssh://git@HOST:2222/o/r.git/",
            "git://host/o//r",
            "https://user:token@HOST/o/r/",
            "https://user:to/k#e?n@host/o/r",
            " https://host/o/r.git?access_token=secret#main\n",
        ];
        for remote in spellings {
            assert_eq!(normalize(remote).as_deref(), Some("https://host/o/r"), "{remote}");
        }
        for local in [
            "/home/u/r",
            "../r",
            "./a:b",
            "file:///home/u/r",
            r"C:\code\r",
            "ext::ssh -i key host",
            "",
        ] {
            assert_eq!(normalize(local), None, "{local}");
        }
    }

    #[test]
    fn one_repository_has_one_name_under_each_of_its_addresses() {
        let same = |one, other| have_same_name(&normalize(one).unwrap(), &normalize(other).unwrap());
        assert!(same(
            "git@ssh.dev.azure.com:v3/org/shop/api",
            "https://dev.azure.com/org/shop/_git/api"
        ));
        assert!(same(
            "ssh://git@host:7999/shop/api.git",
            "https://host/scm/SHOP/api.git"
        ));
        assert!(same("work:shop/api", "https://github.com/Shop/API"));
        assert!(!same("https://github.com/fork/api", "https://github.com/shop/api"));
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 4096, rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..Default::default() })]

        #[test]
        fn normalizing_twice_changes_nothing(remote in "(https://|ssh://|git@)?[aB1.é]{1,4}([:/@?#%. \\\\a2]|\\.git){0,10}") {
            if let Some(normal) = normalize(&remote) {
                prop_assert_eq!(normalize(&normal), Some(normal));
            }
        }

        #[test]
        fn no_password_is_kept(before in "[ -~]{0,6}", after in "[ -~]{0,6}", scheme in "https://|ssh://|") {
            let normal = normalize(&format!("{scheme}user:{before}secret{after}@host/o/r")).unwrap_or_default();
            prop_assert!(!normal.contains("secret"), "{normal}");
        }
    }
}
