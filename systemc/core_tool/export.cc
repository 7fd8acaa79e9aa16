#include "systemc/core_tool/export.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <set>
#include <stdexcept>
#include <vector>

#include "rtl/sim/build_dir.h"
#include "rtl/sim/kit.h"
#include "rtl/sim/library.h"
#include "systemc/boards/card.h"

namespace torusdrive::core_tool {
namespace {

namespace fs = std::filesystem;

// Each file's text, by its path in the project.
using Files = std::map<fs::path, std::string>;

// Both shells give the card this clock.
constexpr uint64_t kClockHz = 250'000'000;

std::string TopOf(const std::string& target) {
  if (target == "f2") return "cl_torusdrive";
  if (target == "u55c") return "u55c_top";
  throw std::runtime_error("there is no target '" + target + "'; the targets are f2 and u55c");
}

void CheckFolder(const ExportOptions& options) {
  const std::string name = options.folder.string();
  if (name.empty()) throw std::runtime_error("the folder's name is empty");
  if (!fs::exists(options.folder)) return;
  if (!fs::is_directory(options.folder)) throw std::runtime_error(name + " is not a folder");
  // `card import` would take them for the new project's.
  if (options.overwrite && fs::is_directory(options.folder / "reports") &&
      !fs::is_empty(options.folder / "reports"))
    throw std::runtime_error(name +
                             " has the reports of an earlier build; move its folder `reports` away first");
  if (!options.overwrite && !fs::is_empty(options.folder)) {
    throw std::runtime_error(name +
                             " is not empty; choose another folder, or give --overwrite to replace the "
                             "project's files in it");
  }
}

std::string Read(const fs::path& file) {
  std::string text = rtl::ReadText(file);
  if (text.empty()) throw std::runtime_error("cannot read " + file.string() + "; `make kits` writes it");
  return text;
}

// The identifiers in Verilog, outside its line comments.
std::set<std::string> WordsOf(const std::string& text) {
  std::set<std::string> words;
  for (size_t at = 0; at < text.size();) {
    size_t end = at;
    while (end < text.size() &&
           (std::isalnum(static_cast<unsigned char>(text[end])) != 0 || text[end] == '_'))
      ++end;
    if (end != at) words.insert(text.substr(at, end - at));
    at = text.compare(at, 2, "//") == 0 ? text.find('\n', at) : std::max(end, at + 1);
  }
  return words;
}

// The RTL that a project may use. Each module, package and header is in a file of its own name.
class Sources {
 public:
  void Offer(const fs::path& file, std::string text) {
    offered_[file.stem()] = {file.filename(), std::move(text)};
  }

  // Adds that module to the project, after all that it names.
  void Use(const std::string& name, Files& files) {
    const auto found = offered_.extract(name);
    if (found.empty()) return;
    const auto& [file, text] = found.mapped();
    for (const std::string& word : WordsOf(text)) Use(word, files);
    const fs::path path = "rtl" / file;
    files[path] = text;
    if (path.extension() == ".sv" || path.extension() == ".v") files["sources.f"] += path.string() + '\n';
  }

 private:
  std::map<std::string, std::pair<fs::path, std::string>> offered_;
};

std::string BoardPackage(const rtl::CoreSpec& card) {
  std::string text =
      "// The parameters of card_top, from board.toml. The firmware's images are for these values.\npackage "
      "board_pkg;\n";
  for (const auto& [name, value] : card.parameters)
    text += fmt::format("  localparam int {} = {};\n", name, value);
  return text + "endpackage\n";
}

// None of the user's text reaches a script or a source. The board's name is only in board.toml and in the
// ROMs.
Files ProjectOf(const engine::Board& board, const card::Profile& profile, const std::string& target) {
  const rtl::CoreSpec card = engine::CardSpec(board);
  const fs::path kit = rtl::Kit("card");
  Files files;
  Sources sources;
  for (const auto& [name, text] : rtl::Library()) {
    if (fs::path(name).extension() == ".sv") sources.Offer(name, std::string(text));
  }
  for (const fs::path& file : card.sources) sources.Offer(file, Read(file));
  for (const fs::path& shell : {kit / "shells/common", kit / "shells" / target}) {
    for (const auto& file : fs::directory_iterator(shell)) {
      if (file.is_regular_file()) sources.Offer(file, Read(file));
    }
    for (const auto& file : fs::directory_iterator(shell / "project"))
      files[file.path().filename()] = Read(file);
  }
  sources.Offer("board_pkg.sv", BoardPackage(card));
  sources.Use(TopOf(target), files);

  files["rtl/VexRiscv.license"] = Read(kit / "VexRiscv.license");
  files["design.tcl"] = fmt::format(
      "# The name of the reports, by which `torusdrive card import` knows their design.\nset design {}\n",
      DesignName(board));
  const engine::Roms roms = engine::RomsOf(profile);
  for (size_t i = 0; i < roms.size(); ++i)
    files[fs::path("firmware") / engine::kRomFiles[i]] = engine::RomText(roms[i]);
  return files;
}

void Write(const Files& files, const fs::path& folder) {
  for (const auto& [name, text] : files) {
    const fs::path path = folder / name;
    std::error_code error;
    fs::create_directories(path.parent_path(), error);
    // A link is replaced, and not the file that it leads to.
    if (!error) fs::remove(path, error);
    if (error) throw std::runtime_error("cannot write " + path.string() + ": " + error.message());
    rtl::WriteText(path, text);
  }
}

}  // namespace

std::string DesignName(const engine::Board& board) {
  if (!board.is_card || !board.core) return "";
  const auto& parameters = board.core->parameters;
  if (board.core->batch != 0) {
    return fmt::format("card_w{}_b{}_r{}_l{}_p{}_n{}", parameters.at("Width"), parameters.at("Batch"),
                       parameters.at("Radix"), parameters.at("MaxLevels"), board.movers,
                       parameters.at("LogN"));
  }
  return fmt::format("card_b{}_n{}", parameters.at("Butterflies"), parameters.at("MaxLogN"));
}

toml::table Export(const std::string& board_name, const ExportOptions& options) {
  const std::string top = TopOf(options.target);
  const engine::Board board = engine::LoadBoard(board_name);
  const card::Profile profile = engine::ProfileOf(board);
  engine::RequireKeySets(board);
  if (board.clock_hz != kClockHz) {
    throw std::runtime_error(
        fmt::format("both shells run the card at {} Hz, but the board's {} is {}; remove that key, or the "
                    "card would report "
                    "wrong times",
                    kClockHz, board.vendor.clock ? "vendor.clock_hz" : "clock_hz", board.clock_hz));
  }
  CheckFolder(options);
  Files files = ProjectOf(board, profile, options.target);
  files["board.toml"] = engine::BoardText(board_name, {});
  Write(files, options.folder);

  toml::array names;
  for (const auto& file : files) names.push_back(file.first.string());
  return toml::table{
      {"target", options.target}, {"top", top}, {"design", DesignName(board)}, {"files", std::move(names)}};
}

}  // namespace torusdrive::core_tool
