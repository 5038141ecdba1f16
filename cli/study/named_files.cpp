#include "cli/study/named_files.hpp"

#include "core/text.hpp"
#include "models/library.hpp"
#include "models/weights.hpp"
#include "platform/files.hpp"
#include "sim/inputs/reading.hpp"

namespace wattle::study {
namespace {

template <class File, class Read>
Result<std::shared_ptr<const File>> read_once(std::map<std::string, std::shared_ptr<const File>>& known,
                                              const std::string& name, Read read) {
  if (const auto found = known.find(name); found != known.end()) return found->second;
  Result<File> file = read();
  if (!file) return fail(file.error());
  return known[name] = std::make_shared<const File>(std::move(*file));
}

Result<WeightsFile> weights_from(const std::string& name, std::string_view bytes) {
  auto network = models::load_weights(bytes);
  if (network) return WeightsFile{name, sha256_of(bytes), std::move(*network)};
  const Error& error = network.error();
  return fail("cannot use the weights " + printable(name), describe({error.what, error.cause, ""}),
              error.cure);
}

}  // namespace

Result<std::shared_ptr<const sim::Input>> NamedFiles::input(const std::string& name) {
  return read_once(inputs_, name, [&] { return sim::read_input(name); });
}

Result<std::shared_ptr<const ClusterFile>> NamedFiles::cluster(const std::string& name) {
  return read_once(clusters_, name, [&] {
    return sim::read_cluster_file(name).map([&](const sim::ClusterFile& content) {
      return ClusterFile{name, content};
    });
  });
}

Result<std::shared_ptr<const WeightsFile>> NamedFiles::weights(const std::string& name) {
  return read_once(weights_, name, [&] {
    if (name == shipped_weights) return weights_from(name, models::embedded_qmix_weights());
    return platform::read_file(name, {static_cast<std::int64_t>(models::qmix_weights.max_bytes)})
        .and_then([&](const std::string& bytes) { return weights_from(name, bytes); });
  });
}

Result<std::shared_ptr<const ModelFile>> NamedFiles::model(const std::string& name) {
  return read_once(models_, name, [&] {
    return platform::read_file(name, Bytes{models::most_model_bytes}).map([&](std::string bytes) {
      return ModelFile{name, std::move(bytes)};
    });
  });
}

std::vector<std::string> NamedFiles::names() const {
  std::vector<std::string> names;
  const auto add = [&](const auto& files) {
    for (const auto& entry : files) names.push_back(entry.first);
  };
  add(inputs_);
  add(clusters_);
  add(weights_);
  add(models_);
  return names;
}

std::string sha256_of(std::string_view bytes) {
  sim::Sha256 hash;
  hash.add(bytes);
  return hash.hexadecimal();
}

}  // namespace wattle::study
