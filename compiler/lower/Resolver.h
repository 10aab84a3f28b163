// SPDX-License-Identifier: GPL-2.0
//
// Picks the members of archives that a program needs, and a definition for each
// name, by lld's rules: the order of archives matters only if two have a name.

#ifndef POPCORN_RESOLVER_H
#define POPCORN_RESOLVER_H

#include "llvm/ADT/StringMap.h"
#include "llvm/LTO/LTO.h"
#include "llvm/Object/Archive.h"
#include <deque>

namespace popcorn {

class Resolver {
public:
  explicit Resolver(bool AllowDuplicates) : AllowDuplicates(AllowDuplicates) {}

  /// Of an archive, only the members that are needed, unless \p Whole.
  void addFile(llvm::StringRef Path, bool Whole);
  void require(llvm::StringRef Name);

  struct Unit {
    std::string Label;
    llvm::StringRef Bitcode;
    std::unique_ptr<llvm::lto::InputFile> File;
    bool IsLinked = false;
  };
  llvm::ArrayRef<Unit *> units() const { return Linked; }
  bool prevails(const Unit &U, llvm::StringRef Name) const {
    return Names.lookup(Name).Definer == &U;
  }

private:
  enum class Strength : uint8_t { None, Weak, Common, Strong };
  struct Binding {
    Unit *Definer = nullptr, *Offerer = nullptr;
    Strength How = Strength::None;
    uint64_t CommonSize = 0;
    bool IsRequired = false;
  };

  void addUnit(llvm::StringRef Bitcode, const std::string &Label, bool Needed);
  void link(Unit &U);
  void define(Unit &U, const llvm::lto::InputFile::Symbol &S);

  bool AllowDuplicates;
  std::vector<std::unique_ptr<llvm::MemoryBuffer>> Files;
  std::vector<std::unique_ptr<llvm::object::Archive>> Archives;
  std::deque<Unit> Units;
  std::vector<Unit *> Linked;
  llvm::StringMap<Binding> Names;
};

} // namespace popcorn

#endif
