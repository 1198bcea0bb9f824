//! Keeping a result within what an agent's host takes.

/// Claude Code takes 25,000 tokens, and ids or Chinese come to about two bytes a token.
pub const RESULT_BYTES: usize = 48_000;

/// At most `limit` bytes, ending at a line where one is near. A cut is stated, with `advice` on how to get the rest.
pub fn cut(mut text: String, limit: usize, advice: &str) -> String {
    if text.len() > limit {
        let notice = format!("\n\n[Cut here to fit: the whole is {} bytes. {advice}]", text.len());
        let end = text.floor_char_boundary(limit.saturating_sub(notice.len()));
        text.truncate(text[..end].rfind('\n').filter(|line| end - line < 400).unwrap_or(end));
        text += &notice;
    }
    text
}
