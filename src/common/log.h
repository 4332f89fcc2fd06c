// Log lines on standard error, in Hadoop's shape: "<time> LEVEL <logger>: <message>". Control
// characters are escaped, so that users' text cannot forge a line. Thread-safe.
#pragma once

#include <string>
#include <string_view>
#include <utility>

#include <fmt/format.h>

namespace tusk {

enum class LogLevel { kInfo, kWarning, kError };

// Names this process in its log lines. Call before starting threads.
void SetLoggerName(std::string_view name);
void Log(LogLevel level, std::string_view message);

// `text` with each control character but the tab written as an escape.
std::string EscapeControls(std::string_view text);

template <typename... Args>
void LogInfo(fmt::format_string<Args...> format, Args&&... args) {
  Log(LogLevel::kInfo, fmt::format(format, std::forward<Args>(args)...));
}
template <typename... Args>
void LogWarning(fmt::format_string<Args...> format, Args&&... args) {
  Log(LogLevel::kWarning, fmt::format(format, std::forward<Args>(args)...));
}
template <typename... Args>
void LogError(fmt::format_string<Args...> format, Args&&... args) {
  Log(LogLevel::kError, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace tusk
