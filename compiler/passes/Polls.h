// SPDX-License-Identifier: GPL-2.0
//
// The test at a migration point.

#ifndef POPCORN_POLLS_H
#define POPCORN_POLLS_H

#include "llvm/IR/IRBuilder.h"
#include <string>

namespace popcorn {

class Polls {
public:
  /// Ends \p B's block with a branch to \p Stop or \p Continue.
  void emit(llvm::IRBuilder<> &B, unsigned Kind, llvm::BasicBlock *Stop,
            llvm::BasicBlock *Continue);
  /// Lists the functions that have a point at their entry, by number.
  void emitNames(llvm::Module &M) const;

private:
  void pickEntry(llvm::IRBuilder<> &B, llvm::Value *Poll,
                 llvm::BasicBlock *Stop, llvm::BasicBlock *Continue);

  std::string Names;
  uint32_t Count = 0;
};

} // namespace popcorn

#endif
