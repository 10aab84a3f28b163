// SPDX-License-Identifier: GPL-2.0

#include "Resolver.h"
#include "Support.h"
#include "Upgrade.h"
#include "llvm/BinaryFormat/Magic.h"

using namespace llvm;
using namespace popcorn;

void Resolver::define(Unit &U, const lto::InputFile::Symbol &S) {
  Binding &B = Names[S.getName()];
  Strength How = S.isCommon() ? Strength::Common
                 : S.isWeak() ? Strength::Weak
                              : Strength::Strong;
  if (How == Strength::Strong && B.How == How && !AllowDuplicates)
    fail("'" + S.getName() + "' is defined twice, in " + B.Definer->Label +
         " and in " + U.Label +
         "; remove one, or for variables of old C compile with -fcommon");
  uint64_t Size = S.isCommon() ? S.getCommonSize() : 0;
  if (std::tie(How, Size) > std::tie(B.How, B.CommonSize)) {
    B.Definer = &U;
    B.How = How;
    B.CommonSize = Size;
  }
}

void Resolver::link(Unit &U) {
  if (std::exchange(U.IsLinked, true))
    return;
  Linked.push_back(&U);
  for (const lto::InputFile::Symbol &S : U.File->symbols())
    if (!S.isUndefined())
      define(U, S);
  for (const lto::InputFile::Symbol &S : U.File->symbols())
    if (S.isUndefined() && !S.isWeak())
      require(S.getName());
}

void Resolver::require(StringRef Name) {
  Binding &B = Names[Name];
  B.IsRequired = true;
  if (!B.Definer && B.Offerer)
    link(*B.Offerer);
}

void Resolver::addUnit(StringRef Bitcode, const std::string &Label,
                       bool Needed) {
  Unit &U = Units.emplace_back();
  U.Label = Label;
  U.Bitcode = Bitcode;
  if (auto Upgraded = upgrade({Bitcode, U.Label}))
    U.Bitcode = Files.emplace_back(std::move(Upgraded))->getBuffer();
  U.File = orFail(lto::InputFile::create({U.Bitcode, U.Label}), Label);
  if (Needed)
    return link(U);

  for (const lto::InputFile::Symbol &S : U.File->symbols()) {
    if (S.isUndefined())
      continue;
    Binding &B = Names[S.getName()];
    if (!B.Offerer)
      B.Offerer = &U;
    if (B.IsRequired)
      require(S.getName());
  }
}

void Resolver::addFile(StringRef Path, bool Whole) {
  MemoryBufferRef File = *Files.emplace_back(
      orFail(errorOrToExpected(MemoryBuffer::getFile(Path)), Path));
  if (identify_magic(File.getBuffer()) != file_magic::archive)
    return addUnit(File.getBuffer(), Path.str(), /*Needed=*/true);

  const object::Archive &Archive =
      *Archives.emplace_back(orFail(object::Archive::create(File), Path));
  Error Problem = Error::success();
  for (const object::Archive::Child &Member : Archive.children(Problem)) {
    StringRef Name = orFail(Member.getName(), Path);
    addUnit(orFail(Member.getBuffer(), Path), (Path + "(" + Name + ")").str(),
            Whole);
  }
  if (Problem)
    fail(Path + ": " + toString(std::move(Problem)));
}
