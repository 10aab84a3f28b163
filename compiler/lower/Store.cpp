// SPDX-License-Identifier: GPL-2.0

#include "Store.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/CachePruning.h"
#include "llvm/Support/DataExtractor.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/LEB128.h"
#include "llvm/Support/MemoryBuffer.h"
#include <dlfcn.h>
#include <unistd.h>

using namespace llvm;
using namespace popcorn;

static constexpr uint64_t LargestCache = 2ULL << 30;
static constexpr std::chrono::hours LongestUnused(30 * 24);
static constexpr size_t DigestBytes = 20;

std::string popcorn::digest(ArrayRef<StringRef> Parts) {
  BLAKE3 Hash;
  for (StringRef Part : Parts) {
    Hash.update(std::to_string(Part.size()) + ":");
    Hash.update(Part);
  }
  return toHex(Hash.final<DigestBytes>(), /*LowerCase=*/true);
}

/// This program by its contents, and LLVM, which is large, by its size and
/// date.
static std::string identifyTools() {
  auto Self = MemoryBuffer::getFile("/proc/self/exe");
  Dl_info Library;
  sys::fs::file_status Status;
  if (!Self || !dladdr(reinterpret_cast<void *>(&pruneCache), &Library) ||
      sys::fs::status(Library.dli_fname, Status))
    return "";
  return digest(
      {(*Self)->getBuffer(), std::to_string(Status.getSize()),
       std::to_string(sys::toTimeT(Status.getLastModificationTime()))});
}

/// Whoever can write to the folder chooses the code of the user's programs.
static bool makePrivateFolder(StringRef Folder) {
  sys::fs::file_status Status;
  return !sys::fs::create_directories(Folder, true, sys::fs::owner_all) &&
         !sys::fs::status(Folder, Status) && Status.getUser() == geteuid() &&
         !(Status.permissions() &
           (sys::fs::group_write | sys::fs::others_write));
}

Store::Store(StringRef Wanted) {
  if (!Wanted.empty() && makePrivateFolder(Wanted))
    Tools = identifyTools();
  if (!Tools.empty())
    Folder = Wanted;
}

/// pruneCache() removes only files with this prefix.
std::string Store::pathOf(StringRef Key) const {
  return Folder + "/llvmcache-" + digest({Tools, Key});
}

std::vector<std::string> Store::get(StringRef Key) const {
  if (Folder.empty())
    return {};
  auto File = MemoryBuffer::getFile(pathOf(Key), /*IsText=*/false,
                                    /*RequiresNullTerminator=*/false);
  if (!File)
    return {};
  StringRef Body = (*File)->getBuffer().substr(2 * DigestBytes);
  if (!(*File)->getBuffer().starts_with(digest({Key, Body})))
    return {};

  std::vector<std::string> Parts;
  DataExtractor In(Body, /*IsLittleEndian=*/true, sizeof(uint64_t));
  for (uint64_t At = 0; At < Body.size();) {
    uint64_t Size = In.getULEB128(&At);
    Parts.emplace_back(Body.substr(At, Size));
    At += Size;
  }
  return Parts;
}

void Store::put(StringRef Key, ArrayRef<StringRef> Parts) const {
  if (Folder.empty())
    return;
  std::string Body;
  raw_string_ostream Out(Body);
  for (StringRef Part : Parts) {
    encodeULEB128(Part.size(), Out);
    Out << Part;
  }

  int Descriptor = -1;
  SmallString<128> Partial;
  if (sys::fs::createUniqueFile(pathOf(Key) + ".%%%%%%%%", Descriptor, Partial))
    return;
  raw_fd_ostream File(Descriptor, /*shouldClose=*/true);
  File << digest({Key, Body}) << Body;
  File.close();
  if (File.has_error() || sys::fs::rename(Partial, pathOf(Key)))
    unlink(Partial.c_str());
  File.clear_error();
}

void Store::prune() const {
  CachePruningPolicy Policy;
  Policy.Expiration = LongestUnused;
  Policy.MaxSizeBytes = LargestCache;
  pruneCache(Folder, Policy);
}
