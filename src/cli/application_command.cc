// `tusk application`.
#include "cli/yarn/options.h"
#include "common/log.h"
#include "yarn/client.h"
#include "yarn/history_link.h"

namespace tusk::cli {
namespace {

std::string StateOf(const pb::ApplicationReport& report) {
  return WithoutPrefix(pb::ApplicationState_Name(report.state()));
}
std::string FinalStateOf(const pb::ApplicationReport& report) {
  return WithoutPrefix(pb::FinalApplicationStatus_Name(report.final_status()));
}
std::string ProgressOf(const pb::ApplicationReport& report) {
  return fmt::format("{:.0f}%", 100 * report.progress());
}

absl::StatusOr<std::string> List(const Configuration& configuration,
                                 const std::set<std::string>& states,
                                 const std::set<std::string>& types) {
  std::map<yarn::ApplicationId, pb::ApplicationReport> reports;
  if (Selects(states, "FINISHED") || Selects(states, "FAILED") || Selects(states, "KILLED")) {
    const auto kept = yarn::HistoryLink(configuration).Call(history::kListTimelines, {});
    if (!kept.ok()) LogWarning("older applications are left out: {}", kept.status());
    const pb::ApplicationTimelines list = kept.value_or(pb::ApplicationTimelines());
    for (const auto& timeline : list.timelines())
      reports[yarn::FromProto(timeline.report().application_id())] = timeline.report();
  }
  ASSIGN_OR_RETURN(const auto current, yarn::Client(configuration).Applications());
  for (const pb::ApplicationReport& report : current)
    reports[yarn::FromProto(report.application_id())] = report;
  std::erase_if(reports, [&](const auto& entry) {
    return !Selects(states, StateOf(entry.second)) ||
           !Selects(types, entry.second.application_type());
  });
  constexpr std::string_view kRow =
      "{:>30}\t{:>20}\t{:>20}\t{:>10}\t{:>16}\t{:>10}\t{:>12}\t{:>8}\n";
  std::string text = fmt::format("Total number of applications (states: [{}]):{}\n",
                                 fmt::join(states, ", "), reports.size()) +
                     fmt::format(kRow, "Application-Id", "Application-Name", "Application-Type",
                                 "User", "Queue", "State", "Final-State", "Progress");
  for (const auto& [id, report] : reports) {
    text += fmt::format(kRow, id, EscapeControls(report.name()),
                        EscapeControls(report.application_type()), EscapeControls(report.user()),
                        EscapeControls(report.queue()), StateOf(report), FinalStateOf(report),
                        ProgressOf(report));
  }
  return text;
}

absl::StatusOr<std::string> Status(yarn::Client& client, const yarn::ApplicationId& id) {
  absl::StatusOr<pb::ApplicationReport> report = client.Report(id);
  if (!report.ok()) {
    ASSIGN_OR_RETURN(const pb::ApplicationTimeline kept, client.Timeline(id));
    report = kept.report();
  }
  const Settings fields = {{"Application-Id", id.ToString()},
                           {"Application-Name", report->name()},
                           {"Application-Type", report->application_type()},
                           {"User", report->user()},
                           {"Queue", report->queue()},
                           {"Start-Time", std::to_string(report->start_time())},
                           {"Finish-Time", std::to_string(report->finish_time())},
                           {"Progress", ProgressOf(*report)},
                           {"State", StateOf(*report)},
                           {"Final-State", FinalStateOf(*report)},
                           {"AM Host", report->host()},
                           {"Diagnostics", report->diagnostics()}};
  std::string text = "Application Report : \n";
  for (const auto& [name, value] : fields)
    text += fmt::format("\t{} : {}\n", name, EscapeControls(value));
  return text;
}

absl::StatusOr<std::string> Timeline(yarn::Client& client, const yarn::ApplicationId& id) {
  ASSIGN_OR_RETURN(const pb::ApplicationTimeline timeline, client.Timeline(id));
  const pb::ApplicationReport& report = timeline.report();
  std::string text = fmt::format("{} is {} ({}). Times are seconds from its submission, at {}.\n",
                                 id, StateOf(report), FinalStateOf(report), report.start_time());
  const auto seconds = [&](int64_t millis) {
    return fmt::format("{:.2f}", (millis - report.start_time()) / 1000.0);
  };
  for (yarn::AttemptId attempt; const pb::ContainerRecord& record : timeline.containers()) {
    const yarn::ContainerId container = yarn::FromProto(record.id());
    if (std::exchange(attempt, container.attempt) != container.attempt)
      text += attempt.ToString() + "\n";
    text +=
        fmt::format("\t{}\t{}\t{}\t{}\t{}\n", container, yarn::FromProto(record.node()),
                    yarn::FromProto(record.resource()), seconds(record.start_time()),
                    record.has_finish_time()
                        ? fmt::format("{}\t{}\t{}", seconds(record.finish_time()),
                                      record.exit_status(), EscapeControls(record.diagnostics()))
                        : "running");
  }
  if (timeline.containers_left_out() > 0)
    text += fmt::format("and {} more containers\n", timeline.containers_left_out());
  return text;
}

absl::StatusOr<std::string> Kill(yarn::Client& client, const yarn::ApplicationId& id) {
  ASSIGN_OR_RETURN(const pb::ApplicationReport report, client.Report(id));
  if (yarn::HasEnded(report)) return fmt::format("Application {} has already finished\n", id);
  RETURN_IF_ERROR(client.Kill(id, ""));
  return fmt::format("Killed application {}\n", id);
}

absl::StatusOr<std::string> Application(const Configuration& configuration, YarnOptions options) {
  const std::set<std::string> states = TakeWords(options, "-appStates", "ACCEPTED,RUNNING");
  RETURN_IF_ERROR(
      CheckStates(states, "NEW,NEW_SAVING,SUBMITTED,ACCEPTED,RUNNING,FINISHED,FAILED,KILLED"));
  const std::set<std::string> types = TakeWords(options, "-appTypes", "ALL");
  const std::map<std::string, decltype(&Kill)> verbs = {
      {"-status", Status}, {"-timeline", Timeline}, {"-kill", Kill}};
  if (options == YarnOptions{{"-list", ""}}) return List(configuration, states, types);
  if (options.size() != 1 || !verbs.contains(options.begin()->first)) {
    return Error(ErrorKind::kInvalidArgument,
                 "usage: tusk application <-list [-appStates ALL|LIST] [-appTypes LIST] | -status "
                 "ID | -timeline ID | -kill ID>");
  }
  ASSIGN_OR_RETURN(const yarn::ApplicationId id, yarn::ParseApplicationId(options.begin()->second));
  yarn::Client client(configuration);
  return verbs.at(options.begin()->first)(client, id);
}

const Command kApplication("application", "List applications, or show or kill one",
                           YarnCommand<Application>);

}  // namespace
}  // namespace tusk::cli
