import Lean

/-!
# What theorems rest on

`lean --run Audit.lean FOLDER` answers the folder's `request.json` in its `answer.json`. It reads
compiled modules as data, so none of their code, notation or messages can affect the answer. A file
can switch the kernel off, so the kernel checks once more all that the theorems use beyond Lean's
own library. The answer lists each theorem's axioms.
-/

open Lean

structure Request where
  /-- The modules to read, of the project or in the folder. -/
  modules : Array String
  /-- The theorems to report. Without it, all that are written in the modules are. -/
  theorems : Option (Array String)
  deriving FromJson

structure Theorem where
  name : String
  line : Nat
  axioms : Array String
  /-- If its type is a constant, that constant's name and module. -/
  statement : Option (String × String)
  deriving ToJson

def moduleOf (env : Environment) (name : Name) : Name :=
  (env.getModuleIdxFor? name).elim .anonymous (env.header.modules[·.toNat]!.module)

/-- Each constant that these depend on, with the constants that use it directly. -/
def usersOf (env : Environment) (names : Array Name) : IO (Std.HashMap Name (List Name)) := do
  let mut users := Std.HashMap.ofList (names.toList.map (·, []))
  let mut pending := names
  while let some name := pending.back? do
    pending := pending.pop
    let some info := env.find? name | throw <| .userError s!"unknown constant {name}"
    let siblings := if let .inductInfo type := info then type.all else []
    for used in info.getUsedConstantsAsSet.insertMany siblings do
      unless users.contains used do pending := pending.push used
      users := users.insert used (name :: users.getD used [])
  return users

/-- The constants that depend on this one. -/
def dependents (users : Std.HashMap Name (List Name)) (start : Name) : NameHashSet := Id.run do
  let mut reached : NameHashSet := {}
  let mut pending := #[start]
  while let some name := pending.back? do
    pending := pending.pop
    unless reached.contains name do
      reached := reached.insert name
      pending := pending ++ users.getD name []
  return reached

def isTrusted (module : Name) : Bool := [`Init, `Std, `Lean].contains module.getRoot

/-- Have the kernel check those of the constants that are not from a trusted module. -/
def recheck (env : Environment) (names : List Name) : IO Unit := do
  let trusted ← importModules ((env.header.moduleNames.filter isTrusted).map ({ module := · })) {}
  let mut constants := {}
  for name in names do
    unless isTrusted (moduleOf env name) do
      let some info := env.find? name | continue
      if info.isUnsafe || info.isPartial then throw <| .userError s!"{name} is unsafe"
      constants := constants.insert name info
  discard <| trusted.replay constants

def main (arguments : List String) : IO Unit := do
  let [(folder : String)] := arguments | throw <| .userError "expected a folder"
  let text ← IO.FS.readFile (.mk folder / "request.json")
  let request : Request ← IO.ofExcept (Json.parse text >>= fromJson?)
  searchPathRef.modify (.mk folder :: ·)
  let modules := request.modules.map String.toName
  -- With Init, no module can give the name of a standard axiom to another.
  let env ← importModules ((#[`Init] ++ modules).map ({ module := · })) {}
  let mut theorems := #[]
  for module in env.header.moduleNames, data in env.header.moduleData do
    for name in if modules.contains module then data.constNames else #[] do
      let some (.thmInfo info) := env.find? name | continue
      -- What Lean generates by itself has no place in the source.
      let some place := declRangeExt.find? (level := .server) env name | continue
      if env.isProjectionFn name then continue
      if request.theorems.all (·.contains name.toString) then
        theorems := theorems.push (info, place.selectionRange.pos.line)
  let users ← usersOf env (theorems.map (·.1.name))
  recheck env users.keys
  let axioms := users.keys.filter fun name => env.find? name matches some (.axiomInfo _)
  let reach := axioms.toArray.map fun name => (name.toString, dependents users name)
  let answer : Array Theorem := theorems.map fun (info, line) => {
    name := (privateToUserName info.name).toString
    line
    axioms := (reach.filter (·.2.contains info.name)).map (·.1)
    statement := info.type.consumeMData.constName?.map fun name =>
      (name.toString, (moduleOf env name).toString) }
  IO.FS.writeFile (.mk folder / "answer.json") (toJson answer).compress
