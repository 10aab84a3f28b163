// SPDX-License-Identifier: GPL-2.0
//
// The test at a migration point.

#ifndef POPCORN_POLLS_H
#define POPCORN_POLLS_H

#include "llvm/IR/IRBuilder.h"
#include <string>

namespace popcorn {

/// The unit's functions that have a point at their entry, each with a NUL
/// after.
inline constexpr llvm::StringLiteral EntryNames = "__popcorn_entry_names";
/// A record for each of them. The link defines it, as it numbers all units'.
inline constexpr llvm::StringLiteral EntryTable = "__popcorn_entries";

/// The record of the program's function number \p Number.
llvm::Constant *entryRecord(llvm::LLVMContext &C, uint32_t Number);

class Polls {
public:
  /// Ends \p B's block with a branch to \p Stop or \p Continue.
  void emit(llvm::IRBuilder<> &B, unsigned Kind, llvm::BasicBlock *Stop,
            llvm::BasicBlock *Continue);
  void emitNames(llvm::Module &M) const;

private:
  void pickEntry(llvm::IRBuilder<> &B, llvm::Value *Poll,
                 llvm::BasicBlock *Stop, llvm::BasicBlock *Continue);

  std::string Names;
  uint32_t Count = 0;
};

} // namespace popcorn

#endif
