#include "systemc/boards/board_document.h"

#include <zlib.h>

#include <algorithm>
#include <fstream>
#include <sstream>

#include "rtl/sim/build_dir.h"
#include "systemc/builtin_boards.h"
#include "systemc/protocol/instructions.h"

namespace torusdrive::engine::board_file {
namespace {

constexpr uint64_t kFileVersion = 5;
constexpr size_t kMaxFileBytes = 64 << 10;
constexpr ptrdiff_t kMaxNestingMarks = 1000;

toml::table Parse(std::string_view text) {
  if (text.find('\0') != text.npos) Refuse("it has zero bytes, as UTF-16 does; save it as UTF-8");
  // toml++ recurses once for each part of a dotted key, with no limit of its own.
  const auto nests = [](char c) { return c == '.' || c == '[' || c == '{'; };
  if (std::count_if(text.begin(), text.end(), nests) > kMaxNestingMarks) {
    Refuse("it may nest too deeply: it has more than {} dots and opening brackets", kMaxNestingMarks);
  }
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    Refuse("line {}: {}", error.source().begin.line, error.description());
  }
}

std::optional<std::string_view> BuiltIn(std::string_view name) {
  for (const auto& [known, text] : kBuiltInBoards) {
    if (known == name) return text;
  }
  return std::nullopt;
}

std::string BuiltInNames() {
  std::string names;
  for (const auto& board : kBuiltInBoards)
    names += fmt::format("{}{}", names.empty() ? "" : ", ", board.first);
  return names;
}

// Tables are joined key by key, and any other value replaces the base's.
void Overlay(toml::table& base, const toml::table& changes) {
  for (const auto& [key, value] : changes) {
    toml::table* inner = base[key].as_table();
    // Another core has other parameters.
    if (inner != nullptr && value.is_table() && !(key == "core" && value.as_table()->contains("top"))) {
      Overlay(*inner, *value.as_table());
    } else {
      base.insert_or_assign(key, value);
    }
  }
}

std::string ReadFile(const std::string& path) {
  std::error_code error;
  // Opening a pipe could wait for ever.
  if (!std::filesystem::is_regular_file(path, error)) {
    Refuse("{}; the built-in boards are {}", error ? error.message() : "it is not a regular file",
           BuiltInNames());
  }
  std::ifstream file(path, std::ios::binary);
  std::string text(kMaxFileBytes + 1, '\0');
  file.read(text.data(), static_cast<std::streamsize>(text.size()));
  if (!file.is_open() || file.bad()) Refuse("it cannot be read");
  text.resize(file.gcount());
  if (text.size() > kMaxFileBytes) Refuse("it is larger than {} bytes", kMaxFileBytes);
  return text;
}

const char* KeyOfVersion5(const toml::table& document) {
  for (const char* key : {"simulation_sources", "include_folders", "defines", "data_folder"}) {
    if (document["core"][key]) return key;
  }
  return nullptr;
}

// Makes the paths of a user's core absolute, so that the document means the same wherever it is saved.
void AnchorCore(toml::table& document, const std::filesystem::path& folder) {
  toml::table* const core = document["core"].as_table();
  if (core == nullptr || !core->contains("sources")) return;
  if (document["version"] == 4) {
    if (const char* key = KeyOfVersion5(document)) Refuse("core.{} needs version = 5", key);
    document.insert_or_assign("version", 5);
  }
  core->insert("data_folder", ".");
  const auto anchor = [&](toml::node& node) {
    if (auto* path = node.as_string()) *path = (folder / path->get()).lexically_normal().string();
  };
  anchor(*core->get("data_folder"));
  for (const char* key : {"sources", "simulation_sources", "include_folders"}) {
    if (toml::array* paths = (*core)[key].as_array()) std::for_each(paths->begin(), paths->end(), anchor);
  }
}

// The paper board's CMux becomes a [core] once its parameters change, and a change may need a later version.
void Change(toml::table& document, const std::string& line) {
  const toml::table change = Parse(line);
  if (document["version"] == 2 || document["version"] == 3) document.insert_or_assign("version", 4);
  const bool needs_5 = KeyOfVersion5(change) != nullptr || change["module_processor"]["queue_depth"] ||
                       change["module_processor"]["batch"] || change.contains("more_instructions") ||
                       change.contains("firmware") || change.contains("card");
  if (document["version"] == 4 && needs_5) document.insert_or_assign("version", 5);
  const toml::table whole = Whole(document);
  if (change.contains("core") && !whole.contains("core") && whole.contains("module_processor")) {
    const auto modules = whole["module_processor"];
    const int64_t butterflies = modules["butterflies"].value_or(0), lanes = modules["cmux_lanes"].value_or(0);
    toml::table parameters{{"Butterflies", butterflies}};
    parameters.insert(lanes != 0 ? "Lanes" : "StreamWords", lanes != 0 ? lanes : butterflies / 2);
    document.insert("core",
                    toml::table{{"top", lanes != 0 ? "cmux_core" : "ntt_core"}, {"parameters", parameters}});
  }
  // A vendor's figures are for the design as it was.
  const auto modules = change["module_processor"];
  const bool changes_ports = whole["card"] == true && change["data_movers"]["count"];
  if (change.contains("core") || modules["butterflies"] || modules["cmux_lanes"] || changes_ports)
    document.erase("vendor");
  if (toml::table* vendor = document["vendor"].as_table(); vendor != nullptr && change.contains("clock_hz"))
    vendor->erase("clock_hz");
  Overlay(document, change);
}

}  // namespace

toml::table Open(const std::string& name_or_path, const std::vector<std::string>& changes) {
  toml::table document = BuiltIn(name_or_path)
                             ? toml::table{{"version", 4}, {"base", name_or_path}, {"name", name_or_path}}
                             : Parse(ReadFile(name_or_path));
  AnchorCore(document, std::filesystem::absolute(name_or_path).parent_path());
  // The module processor's keys give a new [core] its parameters, and a new core drops [vendor].
  const auto rank = [](const std::string& line) {
    return line.rfind("vendor", 0) == 0 ? 2 : line.rfind("core", 0) == 0 ? 1 : 0;
  };
  for (int turn = 0; turn < 3; ++turn) {
    for (const std::string& line : changes) {
      if (rank(line) == turn) Change(document, line);
    }
  }
  return document;
}

toml::table Whole(const toml::table& document) {
  Table top(document, "");
  const uint64_t version = ReadVersion(top);
  for (const char* key : {"base", "core", "vendor"}) {
    if (version < 4 && top.Has(key)) Refuse("{} needs version = 4", key);
  }
  for (const char* key : {"more_instructions", "firmware", "card"}) {
    if (version < 5 && top.Has(key)) Refuse("{} needs version = 5", key);
  }
  for (const char* key : {"batch", "queue_depth"}) {
    if (version < 5 && document["module_processor"][key])
      Refuse("module_processor.{} needs version = 5", key);
  }
  if (!top.Has("base")) return document;
  const std::optional<std::string_view> text = BuiltIn(top.Get("base").value_or(std::string()));
  if (!text) Refuse("base must name a built-in board: {}", BuiltInNames());
  top.Get("name");
  toml::table whole = Whole(Parse(*text));
  // The base's may be above the new busy power.
  if (top.Has("busy_watts")) whole.erase("idle_watts");
  // A file that changes the fitted costs means those to count.
  if (top.Has("central_processor")) whole.erase("firmware");
  Overlay(whole, document);
  whole.erase("base");
  const toml::array* more = document["more_instructions"].as_array();
  if (toml::array* listed = whole["instructions"].as_array(); listed != nullptr && more != nullptr) {
    listed->insert(listed->cend(), more->begin(), more->end());
    whole.erase("more_instructions");
  }
  return whole;
}

// First, since a later version may differ in any other key.
uint64_t ReadVersion(Table& top) {
  uint64_t version = 1;
  if (top.Has("version")) top.Read("version", version, 1, INT32_MAX);
  if (version > kFileVersion) {
    Refuse("version is {}, but this torusdrive reads only up to version {}; use a newer one", version,
           kFileVersion);
  }
  return version;
}

// toml++ prints a table's keys in order, and without comments.
uint32_t DigestOf(toml::table whole, const std::vector<std::filesystem::path>& sources) {
  whole.erase("name");
  // Versions 4 and 5 only added keys.
  if (whole["version"] == 4 || whole["version"] == 5) whole.insert_or_assign("version", 3);
  if (toml::table* core = whole["core"].as_table()) {
    for (const char* key : {"sources", "simulation_sources", "include_folders", "data_folder"})
      core->erase(key);
  }
  std::ostringstream stream;
  stream << whole;
  for (const std::filesystem::path& source : sources) stream << rtl::ReadText(source);
  const std::string text = stream.str();
  return std::max<uint32_t>(1, crc32_z(0, reinterpret_cast<const Bytef*>(text.data()), text.size()));
}

// Users have copies of the built-in board as versions 4, 3 and 2 had it. An instruction is only ever added at
// the end of its list.
bool IsThePapers(uint32_t digest) {
  toml::table paper = Parse(kPaperBoard);
  toml::array& instructions = *paper["instructions"].as_array();
  for (; instructions.size() > static_cast<size_t>(wire::Instruction::kRing); instructions.pop_back()) {
    if (digest == DigestOf(paper)) return true;
  }
  if (digest == DigestOf(paper)) return true;
  paper["module_processor"].as_table()->erase("cmux_lanes");
  if (digest == DigestOf(paper)) return true;
  paper.insert_or_assign("version", 2);
  instructions.truncate(static_cast<size_t>(wire::Instruction::kConst));
  paper["limits"].as_table()->erase("max_scan_extents");
  paper["key_sets"].as_array()->pop_back();
  return digest == DigestOf(paper);
}

}  // namespace torusdrive::engine::board_file
