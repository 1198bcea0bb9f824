//! The ways of working that the Scope model has to represent. Each agent finds its Scope by its binding.

use crate::support::*;

/// An agent's session. Each request resolves its binding first, and is then held to that Scope.
struct Session(Value);

impl Session {
    fn on(scope: &Scope) -> Self {
        let session = Self(binding_key(&unique()));
        scope.bind(&session.0);
        session
    }

    fn request(&self) -> Scope {
        api().bound_scope(&self.0).bound()
    }
}

#[test]
fn one_session_does_one_item_of_work() {
    let [feature, repository, personal] = ["Feature", "Repository notes", "Conventions"].map(scope);
    repository.remember("Testing needs the engine");
    personal.remember("Testing comes first");
    feature
        .update(json!({"context_references": [repository.id, personal.id]}))
        .ok();
    let session = Session::on(&feature);

    assert_mentions(
        &session.request().context("testing"),
        &["needs the engine", "comes first"],
    );
    session.request().remember("Chose a streaming parser");
    session.request().hand_off(work("Parse large files"));
    feature
        .report()
        .has(json!({"scopes": [{"content": {"objective": "Parse large files"}}]}));
    feature
        .statistics()
        .has(json!({"totals": {"artifacts": {"memory": 1}}}));
    repository
        .statistics()
        .has(json!({"totals": {"artifacts": {"memory": 1, "handoff": 0}}}));
}

#[test]
fn one_session_switches_between_items_of_work() {
    let (bug, feature) = (scope("Bug fix"), scope("Feature"));
    let session = Session::on(&bug);
    session.request().hand_off(work("Reproduce the crash"));
    feature.bind(&session.0);
    session.request().latest().has(json!({"status": "empty"}));
    session.request().hand_off(work("Now switch to the bug fix"));
    assert_eq!(session.request().id, feature.id);

    bug.bind(&session.0);
    session
        .request()
        .latest()
        .has(json!({"content": {"objective": "Reproduce the crash"}}));
    assert_eq!(session.request().hand_off(work("Fix the crash")), revision(2));
    feature.latest().has(json!({"current_revision": revision(1)}));
}

#[test]
fn peer_agents_share_one_scope_or_keep_their_results_apart() {
    let feature = scope("Feature");
    let (a, b) = (Session::on(&feature), Session::on(&feature));
    a.request().remember("The cache is shared");
    assert_mentions(&b.request().context("cache"), &["shared"]);

    let (result_a, result_b) = (feature.child("Result A"), feature.child("Result B"));
    result_a.bind(&a.0);
    result_b.bind(&b.0);
    let lesson = a.request().create("experience", experience("Warm the cache first"));
    assert_eq!(b.request().context("cache"), "");
    result_b.update(json!({"context_references": [result_a.id]})).ok();
    assert_mentions(&b.request().context("cache"), &["Warm"]);

    assert!(!feature.context("cache").contains("Warm"));
    a.request().publish(&lesson, &feature);
    assert_mentions(&feature.context("cache"), &["Warm"]);
    assert_eq!(
        race(2, |i| [&a, &b][i].request().hand_off(work("My part"))),
        [revision(1), revision(1)]
    );
    feature
        .report()
        .has(json!({"scope_ids": [result_a.id, result_b.id, feature.id]}));
}

#[test]
fn a_main_agent_delivers_input_to_a_sub_agent_and_takes_only_its_result() {
    let main = scope("Main");
    let (research, validation) = (main.child("Research"), main.child("Validation"));
    let (driver, sub_agent) = (Session::on(&main), Session::on(&research));
    driver.request().remember("Index budget is confidential");
    let brief = driver
        .request()
        .create("experience", experience("Index scans were slow"));
    driver.request().publish(&brief, &research);
    let input = sub_agent.request().context("index");
    assert!(
        input.contains("were slow") && !input.contains("confidential"),
        "{input}"
    );

    sub_agent.request().remember("Index debugging scraps");
    let finding = sub_agent
        .request()
        .create("experience", experience("Index the time column"));
    sub_agent.request().publish(&finding, &main);
    let result = driver.request().context("index");
    assert!(result.contains("time column") && !result.contains("scraps"), "{result}");
    assert_eq!(validation.context("index"), "");
}

#[test]
fn one_agent_hands_work_to_another_in_the_same_scope() {
    let work_scope = scope("Work");
    let sender = Session::on(&work_scope);
    sender.request().remember("The lexer is fragile");
    sender.request().hand_off(work("Finish the parser"));

    let receiver = Session::on(&work_scope);
    receiver
        .request()
        .latest()
        .has(json!({"content": {"objective": "Finish the parser"}}));
    assert_mentions(&receiver.request().context("lexer"), &["fragile"]);
    let receipt = receiver.request().accept(1);
    receiver.request().outcome(outcome("succeeded", &receipt)).is(202);
    receiver
        .request()
        .hand_off(work_that_is("complete", "Finish the parser"));
    work_scope
        .report_with(json!({"include_history": true}))
        .has(json!({"scopes": [{
            "status": "complete", "published_handoffs": [], "history": [{"revision": 2}, {"revision": 1}],
            "timeline": {"record_count": 4},
        }]}));
}

#[test]
fn one_agent_hands_work_to_another_across_scopes() {
    let (source, target) = (scope("Source"), scope("Target"));
    source.remember("Rollout gossip");
    let lesson = source.create("experience", experience("Rollout goes region by region"));
    let copy = source.publish(&source.hand_off(work("Roll it out")), &target);
    source.publish(&lesson, &target);
    source.hand_off(work("The source has moved on"));

    let receiver = Session::on(&target);
    receiver
        .request()
        .exact(copy.clone())
        .ok()
        .has(json!({"content": {"objective": "Roll it out"}}));
    receiver.request().acknowledge(acceptance(copy)).ok();
    let context = receiver.request().context("rollout");
    assert!(
        context.contains("region by region") && !context.contains("gossip"),
        "{context}"
    );
    assert_eq!(receiver.request().hand_off(work("Two regions are done")), revision(1));
    source
        .continuity()
        .has(json!({"handoff_ref": revision(2), "transfer_state": "awaiting_receipt"}));
}

#[test]
fn a_customer_matter_has_research_and_approval_as_children() {
    let (matter, team) = (scope("客户事项"), scope("团队知识"));
    let (research, approval) = (matter.child("调研"), matter.child("审批"));
    team.remember("退款需要两级审批");
    research.update(json!({"context_references": [team.id]})).ok();
    assert_mentions(&research.context("退款"), &["两级审批"]);

    research.publish(&research.create("experience", experience("可以全额退款")), &matter);
    research.hand_off(work_that_is("complete", "确认退款条件"));
    approval.hand_off(work_that_is("blocked", "等待负责人签字"));
    let context = matter.context("退款");
    assert!(
        context.contains("全额退款") && !context.contains("两级审批"),
        "{context}"
    );
    matter
        .report()
        .has(json!({"scope_ids": [approval.id, matter.id, research.id]}));
}
