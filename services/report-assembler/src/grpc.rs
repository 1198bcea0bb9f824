use powercontext_proto::{
    CompareRequest, Document, GenerateExperienceRequest, GeneratedCandidate, Report, ReportRequest, Statistics,
    StatisticsRequest, report_assembler_server, report_assembler_server::ReportAssemblerServer,
};

use crate::{Service, compare, experience, report, statistics};

powercontext_rpc::rpc!(report_assembler_server::ReportAssembler, ReportAssemblerServer for Service {
    get_handoff_report(ReportRequest) -> Document = report::document;
    assemble_report(ReportRequest) -> Report = report::message;
    compare_handoff_reports(CompareRequest) -> Document = compare::document;
    generate_experience(GenerateExperienceRequest) -> GeneratedCandidate = experience::generate;
    get_statistics(StatisticsRequest) -> Statistics = statistics::get;
});
