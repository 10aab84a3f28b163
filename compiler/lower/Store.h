// SPDX-License-Identifier: GPL-2.0
//
// The cache of compiled code. An entry is named by a digest of all that went
// into it, this program and LLVM included. Trouble with it only costs time.

#ifndef POPCORN_STORE_H
#define POPCORN_STORE_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include <vector>

namespace popcorn {

/// In hexadecimal.
std::string digest(llvm::ArrayRef<llvm::StringRef> Parts);

class Store {
public:
  /// With no \p Folder, nothing is kept.
  explicit Store(llvm::StringRef Folder);

  /// The parts that were put, or none if they are absent or damaged.
  std::vector<std::string> get(llvm::StringRef Key) const;
  void put(llvm::StringRef Key, llvm::ArrayRef<llvm::StringRef> Parts) const;
  /// Now and then, removes the entries that were used longest ago.
  void prune() const;

private:
  std::string pathOf(llvm::StringRef Key) const;

  std::string Folder, Tools;
};

} // namespace popcorn

#endif
