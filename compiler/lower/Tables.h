// SPDX-License-Identifier: GPL-2.0
//
// The one unit that the link writes itself: what numbers or lists things of all
// the others. Keeping it out of them lets their code be cached.

#ifndef POPCORN_TABLES_H
#define POPCORN_TABLES_H

#include "Program.h"

namespace popcorn {

/// A unit's table of entry points, and the names of their functions.
struct EntryList {
  std::string Table;
  llvm::StringRef Names;
};

/// Defines @__popcorn_tls, as runtime/neutral/start.c declares it.
void describeThreadBlock(llvm::Module &M, const ThreadBlock &Block);
void numberEntries(llvm::Module &M, llvm::ArrayRef<EntryList> Lists);

} // namespace popcorn

#endif
