//! The token of a server that was given none, on a system that cannot tell its users apart on loopback.

use std::{fs, io::Write, os::unix::fs::OpenOptionsExt, path::Path};

use powercontext_db::files;
use powercontext_model::{Result, ids};
use powercontext_rpc::edge::can_identify_local_users;

use crate::{input::io_error, output};

/// `None` where the server can see who calls it. Elsewhere it makes a token, keeps it in the data folder, and prints it.
pub fn in_place_of_user_check(home: &Path) -> Result<Option<String>> {
    if can_identify_local_users() {
        return Ok(None);
    }
    let token = kept_in(home)?;
    output::warn(format!(
        "This system cannot tell which user calls, so this server needs a token: {token}"
    ));
    Ok(Some(token))
}

fn kept_in(home: &Path) -> Result<String> {
    let path = home.join("token");
    let read_or_make = || {
        let _lock = files::lock_folder(home)?;
        if !files::holds_data(&path) {
            let mut file = fs::File::options()
                .mode(0o600)
                .write(true)
                .create(true)
                .truncate(true)
                .open(&path)?;
            file.write_all(ids::base32("pco_").as_bytes())?;
        }
        fs::read_to_string(&path)
    };
    Ok(read_or_make()
        .map_err(|error| io_error("write", &path, error))?
        .trim()
        .to_owned())
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    fn the_token_is_private_and_outlives_a_restart() {
        let home = tempfile::tempdir().unwrap();
        assert_eq!(kept_in(home.path()).unwrap(), kept_in(home.path()).unwrap());
        assert_eq!(
            home.path().join("token").metadata().unwrap().permissions().mode() & 0o077,
            0
        );
    }
}
