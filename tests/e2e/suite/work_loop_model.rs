//! Three actors take random steps, with retries, and a small model says what each step must come to.

use rand::{RngExt, rngs::StdRng, seq::IndexedRandom};

use crate::support::*;

/// One person's two agents, and another person.
const ACTORS: [(&str, &str); 3] = [("sender", "first"), ("sender", "second"), ("reviewer", "third")];
const SCOPES: usize = 12;
const STEPS: usize = 40;

fn name(actor: usize) -> &'static str {
    ACTORS[actor].0
}

#[derive(Clone, Debug, PartialEq)]
enum Step {
    HandOff {
        text: usize,
        blocked: bool,
        after: Option<usize>,
    },
    Accept {
        revision: usize,
        take_over: bool,
    },
    Ask {
        revision: usize,
        text: usize,
    },
    Decline {
        revision: usize,
        text: usize,
    },
    Answer {
        text: usize,
    },
    Outcome {
        text: usize,
    },
    Close {
        take_over: bool,
    },
}

#[derive(Debug, PartialEq)]
enum Verdict {
    Stored,
    Repeated,
    Refused(&'static str),
}

struct Revision {
    sender: usize,
    step: Step,
    blocked: bool,
    addressee: Option<&'static str>,
    /// Who answered, and how, oldest first.
    answers: Vec<(usize, Step)>,
}

#[derive(Default)]
struct Model {
    revisions: Vec<Revision>,
    /// The holder, and where their acceptance stands among the head's answers.
    holder: Option<(usize, usize)>,
    holder_has_finished: bool,
    /// The revision and index of each acceptance, oldest first.
    acceptances: Vec<(usize, usize)>,
    /// Each Outcome's actor and text, and the revision and index of the acceptance that it cites.
    outcomes: Vec<(usize, usize, (usize, usize))>,
}

impl Model {
    fn head(&self) -> Option<&Revision> {
        self.revisions.last()
    }

    fn is_done(&self) -> bool {
        self.head().is_some_and(|head| matches!(head.step, Step::Close { .. }))
    }

    fn standing(&self) -> (&'static str, Option<&'static str>) {
        let Some(head) = self.head() else {
            return ("not_started", None);
        };
        let sender = Some(name(head.sender));
        match (self.holder, head.answers.last()) {
            _ if self.is_done() => ("done", None),
            (Some(_), _) if self.holder_has_finished => ("in_review", sender),
            (Some((holder, _)), _) => ("in_progress", Some(name(holder))),
            (_, Some((_, Step::Ask { .. }))) => ("question", sender),
            (_, Some((_, Step::Decline { .. }))) => ("declined", sender),
            _ if head.blocked => ("blocked", head.addressee.or(sender)),
            _ => ("ready", head.addressee),
        }
    }

    fn is_held_against(&self, actor: usize) -> bool {
        self.holder.is_some_and(|(holder, _)| name(holder) != name(actor))
            && !self.holder_has_finished
            && !self.is_done()
    }

    /// Whether another actor holds the head, and this one has not answered it since.
    fn has_unseen_hold(&self, actor: usize) -> bool {
        let has_answered_since =
            |index: usize| self.head().unwrap().answers[index..].iter().any(|(by, _)| *by == actor);
        self.holder.is_some_and(|(_, index)| !has_answered_since(index))
    }

    fn revise(&mut self, sender: usize, step: &Step, blocked: bool, addressee: Option<&'static str>) -> Verdict {
        self.revisions.push(Revision {
            sender,
            step: step.clone(),
            blocked,
            addressee,
            answers: Vec::new(),
        });
        (self.holder, self.holder_has_finished) = (None, false);
        Verdict::Stored
    }

    fn take(&mut self, actor: usize, step: &Step) -> Verdict {
        match *step {
            Step::HandOff { text, blocked, after } => self.hand_off(actor, step, text, blocked, after),
            Step::Accept { revision, take_over } => self.accept(actor, step, revision, take_over),
            Step::Ask { revision, .. } | Step::Decline { revision, .. } => self.object(actor, step, revision),
            Step::Answer { .. } => self.answer(actor, step),
            Step::Outcome { text } => self.outcome(actor, text),
            Step::Close { .. } if self.is_done() => Verdict::Repeated,
            Step::Close { take_over: false } if self.is_held_against(actor) => Verdict::Refused("work_held"),
            Step::Close { .. } => self.revise(actor, step, false, None),
        }
    }

    fn hand_off(&mut self, actor: usize, step: &Step, text: usize, blocked: bool, after: Option<usize>) -> Verdict {
        let made = |revision: &Revision| {
            revision.sender == actor
                && matches!(revision.step, Step::HandOff { text: t, blocked: b, .. } if (t, b) == (text, blocked))
        };
        if self.head().is_some_and(made) || after.and_then(|after| self.revisions.get(after)).is_some_and(made) {
            return Verdict::Repeated;
        }
        let has_seen = match (after, self.head()) {
            (Some(after), _) => after == self.revisions.len(),
            (None, None) => true,
            (None, Some(head)) => {
                !self.has_unseen_hold(actor)
                    && (head.sender == actor || head.answers.iter().any(|(by, _)| *by == actor))
            }
        };
        if !has_seen {
            return Verdict::Refused("revision_conflict");
        }
        self.revise(actor, step, blocked, None)
    }

    fn accept(&mut self, actor: usize, step: &Step, revision: usize, take_over: bool) -> Verdict {
        let is_head = revision == self.revisions.len();
        let is_held_by_name = self.holder.is_some_and(|(holder, _)| name(holder) == name(actor));
        let answers = &self.revisions[revision - 1].answers;
        if let Some(index) = answers.iter().rposition(|(by, _)| name(*by) == name(actor))
            && let (by, Step::Accept { .. }) = answers[index]
        {
            let has_finished = self.outcomes.iter().any(|(.., cited)| *cited == (revision, index));
            if has_finished || (by == actor && (!is_head || is_held_by_name)) {
                return Verdict::Repeated;
            }
        }
        if is_head && self.is_held_against(actor) && !take_over {
            return Verdict::Refused("work_held");
        }
        self.acceptances.push((revision, answers.len()));
        if is_head {
            self.holder = Some((actor, answers.len()));
            self.holder_has_finished &= is_held_by_name;
        }
        self.revisions[revision - 1].answers.push((actor, step.clone()));
        Verdict::Stored
    }

    fn object(&mut self, actor: usize, step: &Step, revision: usize) -> Verdict {
        let answers = self.revisions[revision - 1]
            .answers
            .iter()
            .rev()
            .filter(|(by, _)| name(*by) == name(actor));
        let mut objections = answers.take_while(|(_, step)| !matches!(step, Step::Accept { .. }));
        if objections
            .find(|(by, _)| *by == actor)
            .is_some_and(|(_, last)| last == step)
        {
            return Verdict::Repeated;
        }
        self.revisions[revision - 1].answers.push((actor, step.clone()));
        if revision == self.revisions.len() && self.holder.is_some_and(|(holder, _)| name(holder) == name(actor)) {
            (self.holder, self.holder_has_finished) = (None, false);
        }
        Verdict::Stored
    }

    fn answer(&mut self, actor: usize, step: &Step) -> Verdict {
        match self.head().map(|head| (head, head.answers.last())) {
            Some((_, Some((_, Step::Ask { .. })))) if self.has_unseen_hold(actor) => {
                Verdict::Refused("revision_conflict")
            }
            // An answer keeps the disposition, so one on closed work would stay closed. The test asks no such question.
            Some((head, Some((asker, Step::Ask { .. })))) => self.revise(actor, step, head.blocked, Some(name(*asker))),
            Some((head, _)) if head.sender == actor && head.step == *step => Verdict::Repeated,
            _ => Verdict::Refused("invalid_request"),
        }
    }

    /// The last acceptance, among those that are not withdrawn, by an actor that `is_wanted`.
    fn acceptance(&self, is_wanted: impl Fn(usize) -> bool) -> Option<(usize, usize)> {
        self.acceptances.iter().rev().copied().find(|&(revision, index)| {
            let answers = &self.revisions[revision - 1].answers;
            let by = answers[index].0;
            let withdraws =
                |(other, step): &(usize, Step)| name(*other) == name(by) && !matches!(step, Step::Accept { .. });
            is_wanted(by) && !answers[index..].iter().any(withdraws)
        })
    }

    fn outcome(&mut self, actor: usize, text: usize) -> Verdict {
        let own = self.acceptance(|by| by == actor);
        let Some(cited) = own.or_else(|| self.acceptance(|by| name(by) == name(actor))) else {
            return Verdict::Refused("invalid_request");
        };
        if self.outcomes.iter().rfind(|(by, ..)| *by == actor) == Some(&(actor, text, cited)) {
            return Verdict::Repeated;
        }
        self.outcomes.push((actor, text, cited));
        self.holder_has_finished |=
            cited.0 == self.revisions.len() && self.holder.is_some_and(|(holder, _)| name(holder) == name(actor));
        Verdict::Stored
    }
}

/// `seen` is the head that the actor last read, which others may have replaced since.
fn random_step(random: &mut StdRng, seen: usize) -> Step {
    let (text, take_over) = (random.random_range(0..3), random.random_bool(0.3));
    match random.random_range(0..12) {
        3..=5 if seen > 0 => Step::Accept {
            revision: seen,
            take_over,
        },
        6 if seen > 0 => Step::Ask { revision: seen, text },
        7 if seen > 0 => Step::Decline { revision: seen, text },
        8 => Step::Answer { text },
        9..=10 => Step::Outcome { text },
        11 if seen > 0 => Step::Close { take_over },
        _ => Step::HandOff {
            text,
            blocked: random.random_bool(0.2),
            after: random.random_bool(0.5).then_some(seen),
        },
    }
}

fn send(scope: &Scope, actor: usize, step: &Step) -> Reply {
    let checks = json!({"live_state": "confirmed", "capability": "confirmed", "authorization": "confirmed"});
    let objection =
        |status, revision, text| json!({"status": status, "revision": revision, "message": format!("Why {text}")});
    let (operation, request) = match *step {
        Step::HandOff { text, blocked, after } => {
            let disposition = if blocked { "blocked" } else { "continuable" };
            (
                "hand-off",
                json!({"objective": "Parse", "state": [format!("Fact {text}")], "disposition": disposition, "after": after}),
            )
        }
        Step::Accept { revision, take_over } => (
            "acknowledge",
            json!({"status": "accepted", "revision": revision, "receiver_checks": checks, "take_over": take_over}),
        ),
        Step::Ask { revision, text } => ("acknowledge", objection("needs_clarification", revision, text)),
        Step::Decline { revision, text } => ("acknowledge", objection("declined", revision, text)),
        Step::Answer { text } => ("answer", json!({"text": format!("Answer {text}")})),
        Step::Outcome { text } => (
            "outcome",
            json!({"status": "partial", "summary": format!("Result {text}")}),
        ),
        Step::Close { take_over } => ("close", json!({"take_over": take_over})),
    };
    let (author, session) = ACTORS[actor];
    scope.post(
        &format!("/v1/work/{operation}"),
        request.with(json!({"author": author, "session": session})),
    )
}

fn check(reply: &Reply, verdict: &Verdict, actor: usize, step: &Step) {
    match verdict {
        Verdict::Refused(code) => drop(reply.error(if *code == "invalid_request" { 422 } else { 409 }, code)),
        Verdict::Repeated => drop(reply.ok().has(json!({"created": false}))),
        Verdict::Stored => drop(
            reply
                .ok()
                .has(json!({"created": true, "author": {"name": name(actor)}})),
        ),
    }
    if let (Verdict::Stored, Step::Outcome { .. }) = (verdict, step) {
        reply.ok().has(json!({"record": {"receiver": name(actor)}}));
    }
}

#[test]
fn no_step_overrides_unseen_work_and_the_stored_standing_is_the_journals() {
    let mut random = seeded();
    let mut kinds_of_verdict = std::collections::BTreeSet::new();
    for _ in 0..SCOPES {
        let (scope, mut model) = (scope("Model"), Model::default());
        let (mut seen, mut sent) = ([0; 3], Vec::<(usize, Step)>::new());
        for _ in 0..STEPS {
            let actor = random.random_range(0..3);
            if random.random_bool(0.7) {
                seen[actor] = model.revisions.len();
            }
            let (actor, step) = match sent.choose(&mut random) {
                Some(earlier) if random.random_bool(0.2) => earlier.clone(),
                _ => (actor, random_step(&mut random, seen[actor])),
            };
            if model.is_done() && matches!(step, Step::Ask { .. }) {
                continue;
            }
            let verdict = model.take(actor, &step);
            println!("{actor} {step:?}: {verdict:?}");
            check(&send(&scope, actor, &step), &verdict, actor, &step);
            if random.random_bool(0.3) {
                let again = if verdict == Verdict::Stored {
                    &Verdict::Repeated
                } else {
                    &verdict
                };
                check(&send(&scope, actor, &step), again, actor, &step);
            }
            kinds_of_verdict.insert(format!("{verdict:?}"));
            sent.push((actor, step));

            let (standing, waiting_on) = model.standing();
            let derived = scope.post("/v1/work/resume", json!({})).ok();
            derived.has(json!({"standing": standing, "waiting_on": waiting_on}));
            let listed = scope.alone().with(json!({"standings": [standing]}));
            let stored = api().post("/v1/work/list", listed).ok()["items"][0].take();
            for field in ["standing", "since", "waiting_on", "reason", "position"] {
                assert_eq!(stored[field], derived[field], "{field}");
            }
        }
    }
    assert_eq!(kinds_of_verdict.len(), 5, "{kinds_of_verdict:?}");
}
