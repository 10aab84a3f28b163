// SPDX-License-Identifier: GPL-2.0
//
// All that the rest of the program needs to know about one optimized unit.

#ifndef POPCORN_SUMMARY_H
#define POPCORN_SUMMARY_H

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"
#include <vector>

namespace llvm {
class GlobalValue;
class Module;
} // namespace llvm

namespace popcorn {

struct Symbol {
  enum Trait : uint16_t {
    Defined = 1 << 0,
    Local = 1 << 1,
    Weak = 1 << 2,
    IsFunction = 1 << 3,
    IsAlias = 1 << 4, ///< Of its one reference.
    InLibc = 1 << 5,
    Variadic = 1 << 6,
    CallsOrLoops = 1 << 7,
    CallsPointer = 1 << 8,
    ThreadLocal = 1 << 9,
    Initialized = 1 << 10, ///< To something other than zeros.
  };
  bool is(Trait T) const { return Traits & T; }

  llvm::StringRef Name, Section;
  uint64_t Traits = 0;
  uint64_t Parameters = 0;
  uint64_t Size = 0, Alignment = 0;
  /// Indexes of the unit's symbols. A reference is any use but a call.
  llvm::SmallVector<uint32_t, 0> Calls, References;
};

using Summary = std::vector<Symbol>;

/// The values that a summary describes, in its order. Bitcode keeps that order.
std::vector<llvm::GlobalValue *> summarizedValues(llvm::Module &M);

std::string writeSummary(llvm::Module &M);
/// The result refers to \p Bytes.
Summary readSummary(llvm::StringRef Bytes);

} // namespace popcorn

#endif
