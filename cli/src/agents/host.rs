//! The agent hosts, and where each keeps its configuration.

use clap::ValueEnum;

/// The name by which a host runs this program, and knows its MCP server.
pub const PROGRAM: &str = "powercontext";

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Host {
    ClaudeCode,
    Codex,
    #[value(alias = "gemini-cli")]
    Gemini,
    Cursor,
}

/// The moments at which a host runs one of our hooks.
#[derive(Clone, Copy, PartialEq)]
pub enum Event {
    SessionStart,
    TurnStart,
    TurnEnd,
}

impl Event {
    pub const ALL: [Self; 3] = [Self::SessionStart, Self::TurnStart, Self::TurnEnd];

    /// The subcommand of `powercontext hook`.
    pub fn command(self) -> &'static str {
        match self {
            Self::SessionStart => "session-start",
            Self::TurnStart => "turn-start",
            Self::TurnEnd => "turn-end",
        }
    }
}

impl Host {
    pub fn name(self) -> &'static str {
        match self {
            Self::ClaudeCode => "claude-code",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
            Self::Cursor => "cursor",
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::ClaudeCode => "Claude Code",
            Self::Codex => "Codex",
            Self::Gemini => "Gemini CLI",
            Self::Cursor => "Cursor",
        }
    }

    /// The file that lists its MCP servers, from the top of the repository.
    pub fn servers_file(self) -> &'static str {
        match self {
            Self::ClaudeCode => ".mcp.json",
            Self::Codex => ".codex/config.toml",
            Self::Gemini => ".gemini/settings.json",
            Self::Cursor => ".cursor/mcp.json",
        }
    }

    pub fn hooks_file(self) -> Option<&'static str> {
        match self {
            Self::ClaudeCode => Some(".claude/settings.json"),
            Self::Codex => Some(".codex/hooks.json"),
            Self::Gemini => Some(".gemini/settings.json"),
            Self::Cursor => None,
        }
    }

    pub fn skill_file(self) -> Option<&'static str> {
        match self {
            Self::ClaudeCode => Some(".claude/skills/project-context/SKILL.md"),
            // Gemini CLI also reads Codex's folder, and warns of a skill that it finds twice.
            Self::Codex | Self::Gemini => Some(".agents/skills/project-context/SKILL.md"),
            Self::Cursor => None,
        }
    }

    /// The host's own name for an event.
    pub fn event_name(self, event: Event) -> &'static str {
        match (event, self) {
            (Event::SessionStart, _) => "SessionStart",
            (Event::TurnStart, Self::Gemini) => "BeforeAgent",
            (Event::TurnStart, _) => "UserPromptSubmit",
            (Event::TurnEnd, Self::Gemini) => "AfterAgent",
            (Event::TurnEnd, _) => "Stop",
        }
    }

    /// Ten seconds, in the unit that the host counts a hook's time in.
    pub fn hook_timeout(self) -> u32 {
        match self {
            Self::Gemini => 10_000,
            _ => 10,
        }
    }

    /// What the user must do once, before the host uses the files.
    pub fn approval(self) -> &'static str {
        match self {
            Self::ClaudeCode => "Claude Code asks once whether to use this project's MCP server.",
            Self::Codex => {
                "Codex reads these files once you trust the project, and runs the hooks once you trust them in /hooks."
            }
            Self::Gemini => "Gemini CLI reads these files once you trust the folder.",
            Self::Cursor => {
                "Enable the server in Cursor's MCP settings. No hook runs there, so ask the agent to resume."
            }
        }
    }
}

/// Whether a command's word names this program, by itself or by a path.
pub fn is_program(word: &str) -> bool {
    word.rsplit('/').next() == Some(PROGRAM)
}
