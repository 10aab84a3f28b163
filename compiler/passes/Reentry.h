// SPDX-License-Identifier: GPL-2.0
//
// Entering a function in its middle, as resuming and longjmp() both do: which
// values are needed there, where they are kept, and how they rejoin SSA form.

#ifndef POPCORN_REENTRY_H
#define POPCORN_REENTRY_H

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/IR/IRBuilder.h"

namespace popcorn {

using ValueList = llvm::SmallVector<llvm::Value *, 8>;

/// Computes each address that is another plus a constant in the block that uses
/// it. The back end would, but not once the address has to be saved.
void sinkAddresses(llvm::Function &F);

/// For each of \p Blocks, which have no phis, the values that are live on entry
/// to it, in the order of their definitions.
std::vector<ValueList> liveInto(llvm::Function &F,
                                llvm::ArrayRef<llvm::BasicBlock *> Blocks);

/// Values side by side in memory, each in whole words.
class Record {
public:
  Record(const llvm::DataLayout &DL, llvm::ArrayRef<llvm::Value *> Values,
         uint64_t Start);

  /// The offset past the last value.
  uint64_t end() const { return End; }
  llvm::ArrayRef<std::pair<llvm::Value *, uint64_t>> fields() const {
    return Fields;
  }
  void store(llvm::IRBuilderBase &B, llvm::Value *Base) const;
  static llvm::Instruction *load(llvm::IRBuilderBase &B, llvm::Type *Ty,
                                 llvm::Value *Base, uint64_t Offset);

private:
  llvm::SmallVector<std::pair<llvm::Value *, uint64_t>, 8> Fields;
  uint64_t End;
};

/// Gives values further definitions, and each use the one that reaches it.
class Redefinitions {
public:
  void add(llvm::Value *Original, llvm::Instruction *Replacement) {
    Replacements[Original].push_back(Replacement);
  }
  /// Leaves \p Original in a native stack slot, which takes no phis.
  void keepInMemory(llvm::Value *Original) { InMemory.insert(Original); }
  /// Also removes the blocks that are now unreachable.
  void apply(llvm::Function &F);

private:
  llvm::MapVector<llvm::Value *, llvm::SmallVector<llvm::Instruction *>>
      Replacements;
  llvm::SmallPtrSet<llvm::Value *, 8> InMemory;
};

} // namespace popcorn

#endif
