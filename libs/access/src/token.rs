//! Personal tokens. Each holds 256 random bits, so a plain hash is enough to keep it from whoever reads the database.

use powercontext_model::ids;
use sha2::{Digest, Sha256};

/// Lets people and secret scanners recognize a token.
pub const PREFIX: &str = "pctx_";

pub fn generate() -> String {
    ids::base32(PREFIX) + &ids::base32("")
}

pub fn hash(token: &str) -> [u8; 32] {
    Sha256::digest(token).into()
}
