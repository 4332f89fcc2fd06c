#include "yarn/local_resources.h"

#include <memory>

#include <openssl/evp.h>

#include "common/system.h"
#include "fs/file_util.h"
#include "fs/paths.h"

namespace tusk::yarn {
namespace {

// The history server removes shipped files by their time, and keeps them at least twice as long.
constexpr Duration kFreshenAfter = 24h;

absl::StatusOr<pb::LocalResource> ResourceAt(const fs::Location& file, int64_t size) {
  pb::LocalResource resource;
  resource.set_size(size);
  pb::ResourceUrl& url = *resource.mutable_resource();
  url.set_file(file.path);
  const fs::UriParts root = fs::SplitUri(file.fs->uri());
  url.set_scheme(std::string(root.scheme));
  if (!root.authority.empty()) {
    ASSIGN_OR_RETURN(const Address address, Address::Parse(root.authority));
    url.set_host(address.host);
    url.set_port(address.port);
  }
  return resource;
}

// Nobody ever sees a partial file under `to`'s name.
absl::Status Upload(fs::Reader& from, const std::string& sha256, const fs::Location& to) {
  const std::string partial = fmt::format("{}.{}.partial", to.path, RandomUuid());
  const absl::Status status = [&]() -> absl::Status {
    RETURN_IF_ERROR(from.Seek(0));
    ASSIGN_OR_RETURN(const auto writer, to.fs->Create(partial, {.mode = 0600}));
    ASSIGN_OR_RETURN(const std::string copied, ReadAndHash(from, [&](std::string_view piece) {
                       return writer->Write(piece);
                     }));
    if (copied != sha256) return Error(ErrorKind::kIo, "it changed meanwhile; try again");
    RETURN_IF_ERROR(writer->Close());
    return to.fs->Rename(partial, to.path, /*overwrite=*/false);
  }();
  if (!status.ok()) to.fs->Delete(partial, /*recursive=*/false).IgnoreError();
  // Another client won the race, with the same bytes.
  return Is(status, ErrorKind::kAlreadyExists) ? absl::OkStatus() : status;
}

}  // namespace

pb::LocalResource InlineResource(std::string contents) {
  pb::LocalResource resource;
  resource.set_contents(std::move(contents));
  return resource;
}

absl::StatusOr<pb::LocalResource> FileResource(const fs::Location& file) {
  ASSIGN_OR_RETURN(const fs::FileStatus status, file.fs->Stat(file.path));
  if (status.is_directory) {
    return Error(ErrorKind::kIsDirectory, "{} is a folder; give a container files", file.Uri());
  }
  ASSIGN_OR_RETURN(pb::LocalResource resource, ResourceAt(file, status.length));
  resource.set_timestamp(status.modified_millis);
  return resource;
}

absl::StatusOr<pb::LocalResource> ShipFile(fs::FileSystems& file_systems,
                                           const std::filesystem::path& file) {
  std::error_code ignored;
  const std::string absolute = std::filesystem::absolute(file, ignored);
  ASSIGN_OR_RETURN(const fs::Location source, file_systems.Resolve("file://" + absolute));
  ASSIGN_OR_RETURN(const auto reader, source.fs->Open(source.path));
  ASSIGN_OR_RETURN(const std::string sha256, ReadAndHash(*reader));

  ASSIGN_OR_RETURN(fs::Location target, file_systems.Resolve("/"));
  target.path = fmt::format("{}/.tusk/shipped/{}", target.fs->HomeDirectory(), sha256);
  const absl::StatusOr<fs::FileStatus> held = target.fs->Stat(target.path);
  absl::Status shipped = held.status();
  if (const int64_t now = RealClock().WallMillis();
      held.ok() && now - held->modified_millis > ToMillis(kFreshenAfter)) {
    shipped = target.fs->SetAttributes(target.path, {.modified_millis = now});
  }
  if (Is(shipped, ErrorKind::kNotFound)) shipped = Upload(*reader, sha256, target);
  RETURN_IF_ERROR(WithContext(shipped, "cannot copy {} to the cluster", file.string()));

  ASSIGN_OR_RETURN(pb::LocalResource resource, ResourceAt(target, reader->length()));
  resource.set_sha256(sha256);
  return resource;
}

std::string UriOf(const pb::ResourceUrl& url) {
  const std::string server = url.port() > 0
                                 ? Address{url.host(), static_cast<uint16_t>(url.port())}.ToString()
                                 : url.host();
  return fmt::format("{}://{}{}", url.scheme(), server, url.file());
}

absl::StatusOr<std::string> ReadAndHash(fs::Reader& from,
                                        const std::function<absl::Status(std::string_view)>& sink) {
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> hash(EVP_MD_CTX_new(),
                                                                     EVP_MD_CTX_free);
  TUSK_CHECK(hash != nullptr && EVP_DigestInit_ex(hash.get(), EVP_sha256(), nullptr) == 1);
  RETURN_IF_ERROR(fs::ReadInPieces(from, [&](std::string_view piece) {
    TUSK_CHECK(EVP_DigestUpdate(hash.get(), piece.data(), piece.size()) == 1);
    return sink ? sink(piece) : absl::OkStatus();
  }));
  std::array<unsigned char, 32> digest{};
  TUSK_CHECK(EVP_DigestFinal_ex(hash.get(), digest.data(), nullptr) == 1);
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

}  // namespace tusk::yarn
