// SPDX-License-Identifier: GPL-2.0
//
// What can be known only of the whole program, worked out from the summaries of
// its units. A unit's code depends on the others through its facts alone, so it
// need not be generated again while those stay the same.

#ifndef POPCORN_PROGRAM_H
#define POPCORN_PROGRAM_H

#include "Summary.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringMap.h"

namespace popcorn {

/// About one symbol of a unit, be it defined there or not. It has no padding.
struct Fact {
  enum Flag : uint16_t { // NOLINT(performance-enum-size)
    Live = 1 << 0,
    Missing = 1 << 1,      ///< Nothing defines it.
    AddressTaken = 1 << 2, ///< Set for definitions alone.
    EntryPoint = 1 << 3,
    Unwinds = 1 << 4,
    HasSignature = 1 << 5, ///< Set for declarations alone.
    Variadic = 1 << 6,
    HasOffset = 1 << 7,
  };
  bool is(Flag F) const { return Flags & F; }

  uint32_t Flags = 0;
  uint32_t Parameters = 0;
  uint64_t Offset = 0; ///< In the thread-local block.
};

struct ThreadBlock {
  /// The offset and the size of each variable that does not start as zeros.
  std::vector<std::pair<uint64_t, uint64_t>> Pieces;
  uint64_t ImageSize = 0, Size = 0, Alignment = 1;
};

class Program {
public:
  /// \p Roots are what is used from outside.
  Program(llvm::ArrayRef<Summary> Units, llvm::ArrayRef<llvm::StringRef> Roots,
          bool WithPoints);

  std::vector<Fact> factsOf(size_t Unit) const;
  const ThreadBlock &threadBlock() const { return Block; }
  /// Whether the program can reach the function of this name in libc.
  bool usesLibc(llvm::StringRef Name) const;
  /// A block function that may unwind, which none must; or nothing.
  llvm::StringRef unwindingBlockFunction() const;

private:
  struct Node {
    const Symbol *S;
    Node *Siblings;             ///< The first node of the unit.
    Node *Definition = nullptr; ///< Of the name, which may be an alias's.
    Fact Known = {};
    bool Pinned = false;
    llvm::SmallVector<Node *, 0> Callers = {};
  };

  static Node *objectOf(const Node *N);
  void markLive(llvm::ArrayRef<llvm::StringRef> Roots);
  void markMissing();
  void markEntryPoints();
  void markUnwinders();
  void layOutThreadBlock();

  std::vector<Node> Nodes;
  std::vector<size_t> Starts;
  llvm::StringMap<Node *> ByName;
  ThreadBlock Block;
};

/// Erases what is dead, reports what is missing, and leaves the other facts as
/// attributes for the passes.
void applyFacts(llvm::Module &M, llvm::ArrayRef<Fact> Facts);

} // namespace popcorn

#endif
