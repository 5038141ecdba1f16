#include "platform/config/toml_reader.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <toml++/toml.h>

#include <algorithm>
#include <set>
#include <sstream>

#include "core/text.hpp"
#include "platform/files.hpp"

namespace wattle::platform {

struct TomlDocument {
  struct Fault {
    std::size_t line = 0;
    std::string text;
  };
  /// A table that a caller has looked into.
  struct Opened {
    const toml::table* table = nullptr;
    std::string prefix;  ///< "power.", for messages.
    std::size_t line = 1;
    std::set<std::string, std::less<>> asked;
  };

  std::string name;
  toml::table root;
  toml::table nothing;
  std::vector<Opened> opened;
  std::map<const toml::table*, std::size_t> index_of;
  std::vector<Fault> faults;

  const toml::node* find(std::size_t index, std::string_view key) {
    opened[index].asked.emplace(key);
    return opened[index].table->get(key);
  }

  std::size_t open(const toml::table* table, std::size_t parent, std::string_view key) {
    if (const auto known = index_of.find(table); known != index_of.end()) return known->second;
    if (table != nullptr) index_of[table] = opened.size();
    opened.push_back({.table = table != nullptr ? table : &nothing,
                      .prefix = fmt::format("{}{}.", opened[parent].prefix, key),
                      .line = table != nullptr ? table->source().begin.line : opened[parent].line});
    return opened.size() - 1;
  }
};

namespace {

constexpr int deepest_nesting = 16;
constexpr std::size_t most_faults_shown = 200;

/// Where the comment or string that starts at `at` ends.
std::size_t end_of_literal(std::string_view text, std::size_t at) {
  const char opener = text[at];
  if (opener == '#') return std::min(text.find('\n', at), text.size());
  const std::string triple(3, opener);
  const std::string closer = text.substr(at, 3) == triple ? triple : std::string(1, opener);
  for (at += closer.size(); at < text.size() && text.substr(at, closer.size()) != closer; ++at)
    if (text[at] == '\\' && opener == '"') ++at;
  // A long string may end in quotes of its own.
  return std::min(closer == triple ? text.find_first_not_of(opener, at) : at + 1, text.size());
}

/// toml++ recurses once for each part of a dotted key, without a bound, so depth is checked before it runs.
std::optional<std::size_t> line_nested_too_deeply(std::string_view text) {
  int brackets = 0;
  int dots = 0;
  for (std::size_t at = 0; at < text.size();) {
    const char next = text[at];
    if (next == '[' || next == '{') ++brackets;
    if (next == ']' || next == '}') --brackets;
    if (next == '.') ++dots;
    if (next == '\n' || next == ',' || next == '=') dots = 0;
    if (std::max(brackets, dots) > deepest_nesting)
      return 1 + std::count(text.begin(), text.begin() + at, '\n');
    at = next == '#' || next == '"' || next == '\'' ? end_of_literal(text, at) : at + 1;
  }
  return std::nullopt;
}

// TOML has no [scaling] after scaling.advise = true, and the line to blame may be far above.
std::string cure_for_repeat(const std::vector<std::string_view>& lines, std::string_view line) {
  const std::string_view header = trimmed(line.substr(0, line.find(']')));
  if (header.starts_with('[')) {
    const std::string prefix = std::string(trimmed(header.substr(1))) + '.';
    const auto dotted = std::find_if(
        lines.begin(), lines.end(), [&](std::string_view each) { return trimmed(each).starts_with(prefix); });
    if (dotted != lines.end())
      return fmt::format("line {} has begun that table; move its key here, without \"{}\"",
                         dotted - lines.begin() + 1, prefix);
  }
  return "keep only one of the two";
}

std::string syntax_cure(std::string_view text, const toml::parse_error& error) {
  const auto lines = split(text, '\n');
  const std::string_view line =
      lines[std::clamp<std::size_t>(error.source().begin.line, 1, lines.size()) - 1];
  const auto has = [](std::string_view whole, std::string_view part) {
    return whole.find(part) != std::string_view::npos;
  };
  if (text.starts_with("#!"))
    return "this is a script: run it with `wattle run IMAGE`, or name it as a job file's command";
  if (has(error.description(), "utf-8") || has(text, std::string_view("\0", 1)))
    return "save the file as UTF-8 text";
  if (has(error.description(), "after '\\r'")) return "save the file with LF or CRLF line ends";
  if (has(line, "\u00a0")) return "replace the no-break space with a plain one";
  if (line.starts_with("```")) return "remove the lines of backquotes";
  if (has(error.description(), "redefine")) return cure_for_repeat(lines, line);
  if (has(line, "\u201c") || has(line, "\u2018")) return "replace the curly quotes with straight ones";
  if (has(error.description(), "escape")) return "double each backslash, or use 'single quotes'";
  if (!has(line, "=") && has(line, ":")) return "this is TOML: write key = value";
  return R"(write key = value, with quotes around text and around a number with a unit, like "4GiB")";
}

std::string_view kind_of(const toml::node& node) {
  if (node.is_table()) return "a table";
  if (node.is_array()) return "a list";
  if (node.is_string()) return "text";
  if (node.is_boolean()) return "true or false";
  return node.is_number() ? "a number" : "a date or time";
}

std::optional<std::string> spelled(const toml::node& node) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* whole = node.as_integer()) return fmt::format("{}", whole->get());
  if (const auto* real = node.as_floating_point()) return fmt::format("{}", real->get());
  if (const auto* truth = node.as_boolean()) return fmt::format("{}", truth->get());
  std::ostringstream out;
  if (const auto* moment = node.as_date_time()) out << moment->get();
  if (const auto* day = node.as_date()) out << day->get();
  if (const auto* time = node.as_time()) out << time->get();
  return node.is_table() || node.is_array() ? std::nullopt : std::optional(out.str());
}

std::nullopt_t mismatch(const TomlTable& table, std::string_view key, const toml::node& found,
                        std::string_view wanted, std::string_view cure) {
  table.fault(key, fmt::format("expected {}, found {}", wanted, kind_of(found)), cure);
  return std::nullopt;
}

std::string suggestion(std::string_view word, std::span<const std::string_view> known,
                       std::string_view lead) {
  // What other tools call it. The nearest spelling of "cpus" would be "gpus".
  static const std::map<std::string_view, std::string_view> synonyms{
      {"cpus", "cores"},  {"cpu", "cores"},       {"max_cpus", "max_cores"}, {"volumes", "mounts"},
      {"array", "count"}, {"environment", "env"}, {"replicas", "count"}};
  const auto synonym = synonyms.find(word);
  if (const std::string_view meant = nearest(synonym == synonyms.end() ? word : synonym->second, known);
      !meant.empty())
    return fmt::format("did you mean \"{}\"?", meant);
  return known.empty() ? "remove it" : fmt::format("{} {}", lead, fmt::join(known, ", "));
}

bool has_zero_byte(std::string_view text) { return text.find('\0') != std::string_view::npos; }

std::nullopt_t refuse_zero_byte(const TomlTable& table, std::string_view key) {
  table.fault(key, "its text holds a zero byte", "remove the \\u0000");
  return std::nullopt;
}

}  // namespace

bool TomlTable::has(std::string_view key) const { return document_->find(index_, key) != nullptr; }

std::optional<std::string> TomlTable::scalar(std::string_view key) const {
  const toml::node* node = document_->find(index_, key);
  if (node == nullptr) return std::nullopt;
  if (auto written = spelled(*node)) return written;
  return mismatch(*this, key, *node, "one value", fmt::format("write {} = \"...\"", key));
}

std::optional<std::string> TomlTable::text(std::string_view key) const {
  const toml::node* node = document_->find(index_, key);
  if (node == nullptr) return std::nullopt;
  if (!node->is_string()) return mismatch(*this, key, *node, "text", fmt::format("write {} = \"...\"", key));
  if (has_zero_byte(node->as_string()->get())) return refuse_zero_byte(*this, key);
  return node->as_string()->get();
}

std::optional<bool> TomlTable::boolean(std::string_view key) const {
  const toml::node* node = document_->find(index_, key);
  if (node == nullptr) return std::nullopt;
  if (node->is_boolean()) return node->as_boolean()->get();
  return mismatch(*this, key, *node, "true or false", "write one of the two, without quotes");
}

std::optional<std::int64_t> TomlTable::integer(std::string_view key, std::int64_t least,
                                               std::int64_t most) const {
  const toml::node* node = document_->find(index_, key);
  if (node == nullptr) return std::nullopt;
  const std::string cure = fmt::format("write a whole number from {} to {}", least, most);
  if (!node->is_number()) return mismatch(*this, key, *node, "a number", cure + ", without quotes");
  const auto* whole = node->as_integer();
  if (whole != nullptr && whole->get() >= least && whole->get() <= most) return whole->get();
  fault(key, whole != nullptr ? fmt::format("{} is out of range", whole->get()) : "it has a decimal point",
        cure);
  return std::nullopt;
}

std::optional<double> TomlTable::number(std::string_view key, double least, double most) const {
  const toml::node* node = document_->find(index_, key);
  if (node == nullptr) return std::nullopt;
  const std::string cure = fmt::format("write a number from {} to {}", least, most);
  if (!node->is_number()) return mismatch(*this, key, *node, "a number", cure + ", without quotes");
  const double value =
      node->is_integer() ? static_cast<double>(node->as_integer()->get()) : node->as_floating_point()->get();
  if (value >= least && value <= most) return value;
  fault(key, fmt::format("{} is out of range", value), cure);
  return std::nullopt;
}

std::optional<std::size_t> TomlTable::choice(std::string_view key,
                                             std::span<const std::string_view> names) const {
  const auto written = scalar(key);
  if (!written) return std::nullopt;
  const auto chosen = std::find(names.begin(), names.end(), lower_case(trimmed(*written)));
  if (chosen != names.end()) return chosen - names.begin();
  fault(key, in_quotes(*written) + " is not a choice", suggestion(*written, names, "choose one of"));
  return std::nullopt;
}

std::optional<Duration> TomlTable::duration(std::string_view key) const {
  return parsed(key, parse_duration);
}
std::optional<Time> TomlTable::time(std::string_view key) const { return parsed(key, parse_time); }
std::optional<Bytes> TomlTable::bytes(std::string_view key) const { return parsed(key, parse_bytes); }
std::optional<Cores> TomlTable::cores(std::string_view key) const { return parsed(key, parse_cores); }
std::optional<Watts> TomlTable::watts(std::string_view key) const { return parsed(key, parse_watts); }
std::optional<BitsPerSecond> TomlTable::bit_rate(std::string_view key) const {
  return parsed(key, parse_bit_rate);
}

std::optional<std::vector<std::string>> TomlTable::list(std::string_view key) const {
  const toml::node* node = document_->find(index_, key);
  if (node == nullptr) return std::nullopt;
  const std::string cure = fmt::format(R"(write {} = ["first", "second"])", key);
  if (!node->is_array()) return mismatch(*this, key, *node, "a list", cure);
  std::vector<std::string> items;
  for (const toml::node& item : *node->as_array()) {
    if (!item.is_string()) return mismatch(*this, key, item, "text in the list", cure);
    items.push_back(item.as_string()->get());
    if (has_zero_byte(items.back())) return refuse_zero_byte(*this, key);
  }
  return items;
}

std::optional<std::vector<std::int64_t>> TomlTable::integers(std::string_view key, std::int64_t least,
                                                             std::int64_t most) const {
  const toml::node* node = document_->find(index_, key);
  if (node == nullptr) return std::nullopt;
  if (!node->is_array()) {
    const auto one = integer(key, least, most);
    return one ? std::optional(std::vector{*one}) : std::nullopt;
  }
  const std::string cure = fmt::format("write whole numbers from {} on, like {} = [12, 13]", least, key);
  std::vector<std::int64_t> items;
  for (const toml::node& item : *node->as_array()) {
    if (!item.is_integer()) return mismatch(*this, key, item, "a whole number in the list", cure);
    items.push_back(item.as_integer()->get());
    if (items.back() >= least && items.back() <= most) continue;
    fault(key, fmt::format("{} is out of range", items.back()), cure);
    return std::nullopt;
  }
  return items;
}

std::optional<std::map<std::string, std::string>> TomlTable::text_map(std::string_view key) const {
  const toml::node* node = document_->find(index_, key);
  if (node == nullptr) return std::nullopt;
  const std::string cure = fmt::format(R"(write {} = {{ name = "value", "dotted.name" = "value" }})", key);
  if (!node->is_table()) return mismatch(*this, key, *node, "a table", cure);
  std::map<std::string, std::string> entries;
  for (const auto& [name, value] : *node->as_table()) {
    // A fraction would not keep its spelling: 3.10 would become 3.1.
    if (!value.is_string() && !value.is_integer() && !value.is_boolean())
      return mismatch(*this, key, value, "text for " + in_quotes(name.str()), cure);
    const std::string& text = entries[std::string(name.str())] = spelled(value).value_or("");
    if (has_zero_byte(name.str()) || has_zero_byte(text)) return refuse_zero_byte(*this, key);
  }
  return entries;
}

TomlTable TomlTable::table(std::string_view key) const {
  const toml::node* node = document_->find(index_, key);
  if (node != nullptr && !node->is_table())
    mismatch(*this, key, *node, "a table",
             fmt::format("start it with the line [{}{}]", document_->opened[index_].prefix, key));
  return {document_, document_->open(node != nullptr ? node->as_table() : nullptr, index_, key)};
}

std::vector<TomlTable> TomlTable::tables(std::string_view key) const {
  const toml::node* node = document_->find(index_, key);
  if (node == nullptr || (node->is_array() && node->as_array()->empty())) return {};
  if (!node->is_array_of_tables()) {
    mismatch(*this, key, *node, "a list of tables",
             fmt::format("start each with the line [[{}{}]]", document_->opened[index_].prefix, key));
    return {};
  }
  std::vector<TomlTable> found;
  for (const toml::node& item : *node->as_array())
    found.push_back({document_, document_->open(item.as_table(), index_, key)});
  return found;
}

void TomlTable::require(std::string_view key, std::string_view example) const {
  if (!has(key)) fault(key, "it is missing", fmt::format("add a line like {} = {}", key, example));
}

void TomlTable::fault(std::string_view key, std::string_view what, std::string_view cure) const {
  fault(key, Error{.what = std::string(what), .cure = std::string(cure)});
}

void TomlTable::fault(std::string_view key, const Error& error) const {
  const toml::node* node = document_->find(index_, key);
  const TomlDocument::Opened& table = document_->opened[index_];
  document_->faults.push_back({node != nullptr ? node->source().begin.line : table.line,
                               fmt::format("{}{}: {}", table.prefix, key, describe(error))});
}

TomlFile::TomlFile(std::unique_ptr<TomlDocument> document) : document_(std::move(document)) {}
TomlFile::TomlFile(TomlFile&& other) noexcept = default;
TomlFile::~TomlFile() = default;

Result<TomlFile> TomlFile::read(const std::filesystem::path& path) {
  return read_file(path, most_bytes).and_then([&](const std::string& bytes) {
    return parse(bytes, path.native());
  });
}

Result<TomlFile> TomlFile::parse(std::string_view text, std::string_view name) {
  const auto refuse = [&](std::size_t line, std::string_view what, std::string_view cure) {
    return fail(printable(fmt::format("{}:{}: {}; {}", name, line, shortened(what, 200), cure)));
  };
  if (std::ssize(text) > most_bytes.value)
    return refuse(1, "it is larger than " + to_text(most_bytes), "check that it is the right file");
  const auto decoded = decode_text(std::string(text));
  if (!decoded) return refuse(1, decoded.error().what, decoded.error().cure);
  if (const auto line = line_nested_too_deeply(*decoded))
    return refuse(*line, fmt::format("it nests more than {} deep", deepest_nesting),
                  "check that it is the right file");

  auto document = std::make_unique<TomlDocument>();
  document->name = name;
  try {
    document->root = toml::parse(*decoded);
  } catch (const toml::parse_error& error) {
    return refuse(error.source().begin.line, error.description(), syntax_cure(*decoded, error));
  }
  document->opened.push_back({.table = &document->root});
  return TomlFile(std::move(document));
}

TomlTable TomlFile::root() const { return {document_.get(), 0}; }

std::vector<std::string> TomlFile::top_level_keys() const {
  std::vector<std::string> keys;
  for (const auto& entry : document_->root) keys.emplace_back(entry.first.str());
  return keys;
}

Result<> TomlFile::finish() const {
  std::vector<TomlDocument::Fault> faults = document_->faults;
  std::size_t unknown = 0;
  for (const TomlDocument::Opened& table : document_->opened) {
    const std::vector<std::string_view> known(table.asked.begin(), table.asked.end());
    for (const auto& [key, value] : *table.table) {
      if (table.asked.contains(key.str())) continue;
      std::string cure =
          ++unknown <= most_faults_shown ? suggestion(key.str(), known, "the keys here are") : "remove it";
      if (document_->opened.front().asked.contains(key.str()) && !value.is_table() &&
          !value.is_array_of_tables())
        cure = "move it to the top, above the first [table]";
      faults.push_back(
          {key.source().begin.line,
           fmt::format("unknown key {}; {}", in_quotes(table.prefix + std::string(key.str())), cure)});
    }
  }
  if (faults.empty()) return {};

  std::stable_sort(faults.begin(), faults.end(),
                   [](const auto& a, const auto& b) { return a.line < b.line; });
  std::vector<std::string> lines;
  for (const auto& fault : std::span(faults).first(std::min(faults.size(), most_faults_shown)))
    lines.push_back(printable(fmt::format("{}:{}: {}", document_->name, fault.line, fault.text)));
  if (faults.size() > lines.size()) lines.push_back(fmt::format("and {} more", faults.size() - lines.size()));
  return fail(fmt::format("{}", fmt::join(lines, "\n")));
}

std::string toml_string(std::string_view text) {
  std::string quoted = "\"";
  for (const char next : text) {
    if (next == '"' || next == '\\') quoted += '\\';
    if (static_cast<unsigned char>(next) < 0x20 || next == 0x7f)
      quoted += fmt::format("\\u{:04x}", static_cast<int>(next));
    else
      quoted += next;
  }
  return quoted + '"';
}

}  // namespace wattle::platform
