"""Have Lean check theorems: build a project, and read what each theorem rests on."""
