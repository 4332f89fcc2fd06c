#include "common/config/site_xml.h"

#include <algorithm>
#include <sstream>

#include <pugixml.hpp>

#include "common/config/configuration.h"
#include "common/disk.h"
#include "common/text.h"

namespace tusk {
namespace {

constexpr int kMaxIncludeDepth = 16;

// A property's fields may be child elements or attributes. Comments may interrupt their text.
std::string FieldOf(const pugi::xml_node& property, const char* field) {
  std::string text = property.attribute(field).value();
  for (const pugi::xml_node& piece : property.child(field)) text += piece.value();
  return text;
}

absl::Status ReadInto(const std::filesystem::path& path, int depth, std::vector<SiteProperty>& out);

class SiteFile {
 public:
  SiteFile(const std::filesystem::path& path, std::string text, int depth)
      : path_(path), text_(std::move(text)), depth_(depth) {}

  absl::Status Parse(std::vector<SiteProperty>& out) const {
    pugi::xml_document document;
    const pugi::xml_parse_result parsed = document.load_buffer(
        text_.data(), text_.size(), pugi::parse_default | pugi::parse_ws_pcdata_single);
    if (!parsed) return Malformed(parsed.offset, parsed.description());
    const pugi::xml_node root = document.document_element();
    if (depth_ == 0 && std::string_view(root.name()) != "configuration") {
      return Malformed(root.offset_debug(), "the root element must be <configuration>");
    }
    return ReadChildren(document, out);
  }

 private:
  absl::Status ReadChildren(const pugi::xml_node& parent, std::vector<SiteProperty>& out) const {
    for (const pugi::xml_node& node : parent) {
      if (node.type() != pugi::node_element) continue;
      const std::string_view element = node.name();
      if (element == "property") {
        RETURN_IF_ERROR(ReadProperty(node, out));
      } else if (element == "configuration" && parent.type() == pugi::node_document) {
        RETURN_IF_ERROR(ReadChildren(node, out));
      } else if (element.ends_with(":include")) {
        RETURN_IF_ERROR(ReadInclude(node, out));
      } else {
        return Malformed(node.offset_debug(), fmt::format("<{}> is not <property>", element));
      }
    }
    return absl::OkStatus();
  }

  absl::Status ReadProperty(const pugi::xml_node& node, std::vector<SiteProperty>& out) const {
    const std::string name(Trim(FieldOf(node, "name")));
    if (name.empty()) return Malformed(node.offset_debug(), "a <property> has no <name>");
    out.push_back({.name = name,
                   .value = FieldOf(node, "value"),
                   .source = Place(node.offset_debug()),
                   .is_final = Trim(FieldOf(node, "final")) == "true"});
    return absl::OkStatus();
  }

  absl::Status ReadInclude(const pugi::xml_node& node, std::vector<SiteProperty>& out) const {
    if (depth_ == kMaxIncludeDepth) return Malformed(node.offset_debug(), "includes form a loop");
    const std::filesystem::path target = path_.parent_path() / node.attribute("href").value();
    const pugi::xml_node fallback = node.find_child([](const pugi::xml_node& child) {
      return std::string_view(child.name()).ends_with(":fallback");
    });
    if (fallback && !RealDisk().Exists(target)) return ReadChildren(fallback, out);
    return ReadInto(target, depth_ + 1, out);
  }

  std::string Place(ptrdiff_t offset) const {
    const std::string_view before = std::string_view(text_).substr(0, offset);
    return fmt::format("{}:{}", path_.native(), 1 + std::ranges::count(before, '\n'));
  }

  absl::Status Malformed(ptrdiff_t offset, std::string_view cause) const {
    return Error(ErrorKind::kInvalidArgument,
                 "{}: malformed configuration XML ({}); correct the file there", Place(offset),
                 cause);
  }

  const std::filesystem::path& path_;
  const std::string text_;
  const int depth_;
};

absl::Status ReadInto(const std::filesystem::path& path, int depth,
                      std::vector<SiteProperty>& out) {
  ASSIGN_OR_RETURN(std::string text, ReadWholeFile(RealDisk(), path));
  return SiteFile(path, std::move(text), depth).Parse(out);
}

}  // namespace

absl::StatusOr<std::vector<SiteProperty>> ReadSiteXml(const std::filesystem::path& path) {
  std::vector<SiteProperty> properties;
  RETURN_IF_ERROR(ReadInto(path, 0, properties));
  return properties;
}

std::string SettingsToXml(const Settings& settings) {
  pugi::xml_document document;
  pugi::xml_node root = document.append_child("configuration");
  for (const auto& [name, value] : settings) {
    pugi::xml_node property = root.append_child("property");
    property.append_child("name").text() = name.c_str();
    property.append_child("value").text() = value.c_str();
  }
  std::ostringstream out;
  document.save(out, "  ");
  return out.str();
}

}  // namespace tusk
