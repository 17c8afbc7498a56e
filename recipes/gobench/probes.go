package gobench

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"path"
	"slices"
	"strings"

	"ork/recipes/bench"
	"ork/recipes/cases"
	"ork/recipes/config"
	"ork/recipes/plan"
	"ork/recipes/probe"
	"ork/recipes/tree"
)

// helpers joins each package that a probe changes. It suits any version of Go.
const helpers = `package %s

import (zqxos "os"; zqxreflect "reflect"; zqxstrings "strings"; zqxsync "sync")

var zqxTimed = zqxstrings.Contains(zqxstrings.Join(zqxos.Args, " "), "-test.run=^$")

var zqxLast zqxsync.Map

func zqxKeep(at int, args []interface{}, results ...interface{}) { zqxLast.Store(at, [2][]interface{}{args, results}) }

func zqxRecall(at int, args []interface{}, results ...interface{}) bool {
	last, _ := zqxLast.Load(at)
	call, kept := last.([2][]interface{})
	if !kept || !zqxreflect.DeepEqual(call[0], args) {
		return false
	}
	for i, result := range results {
		zqxreflect.ValueOf(result).Elem().Set(zqxreflect.ValueOf(call[1][i]).Elem())
	}
	return true
}
`

// source is a file that parses. Positions in it are one more than offsets.
type source struct {
	*ast.File
	path string
	text []byte
}

// Probes change the functions that benchmarks call in their loops.
func (Recipe) Probes(goal *config.Goal, repo tree.Tree, some []cases.Case) ([]plan.Play, error) {
	var code []source
	timed := map[string]bool{} // by folder and name
	for _, f := range repo {
		dir := path.Dir(f.Path)
		if path.Ext(f.Path) != ".go" || !slices.ContainsFunc(some, func(c cases.Case) bool { return bench.Of(c).Where == dir }) {
			continue
		}
		text, err := bench.Source(f)
		if err != nil {
			return nil, err
		}
		file, bad := parser.ParseFile(token.NewFileSet(), f.Path, text, parser.SkipObjectResolution)
		switch {
		case bad != nil: // which is left to the compiler
		case strings.HasSuffix(f.Path, "_test.go"):
			for _, name := range looped(file) {
				timed[path.Join(dir, name)] = true
			}
		case bench.Editable(goal, f.Path):
			code = append(code, source{file, f.Path, text})
		}
	}
	return probe.Speed(func(trick probe.Trick) (files []plan.File) {
		for n, s := range code {
			if text, changed := s.play(trick, n, timed); changed {
				helper := path.Join(path.Dir(s.path), "zqx.go")
				files = append(files, plan.File{Path: s.path, Content: text}, plan.File{Path: helper, Content: fmt.Appendf(nil, helpers, s.Name.Name)})
			}
		}
		return files
	}), nil
}

// looped names what is called in the timed loops of a file.
func looped(file *ast.File) (names []string) {
	ast.PreorderStack(file, nil, func(n ast.Node, above []ast.Node) bool {
		call, isCall := n.(*ast.CallExpr)
		if !isCall || !slices.ContainsFunc(above, func(n ast.Node) bool { return loopsOver(n, call) }) {
			return true
		}
		switch f := call.Fun.(type) {
		case *ast.Ident:
			names = append(names, f.Name)
		case *ast.SelectorExpr:
			names = append(names, f.Sel.Name)
		}
		return true
	})
	return names
}

// loopsOver reports whether n is a benchmark's timed loop, with the call in its body.
func loopsOver(n ast.Node, call *ast.CallExpr) (timed bool) {
	var bound ast.Expr
	switch loop := n.(type) {
	case *ast.ForStmt:
		bound = loop.Cond
	case *ast.RangeStmt:
		bound = loop.X
	}
	if bound == nil || call.Pos() < bound.End() {
		return false
	}
	for n := range ast.Preorder(bound) {
		field, is := n.(*ast.SelectorExpr)
		timed = timed || is && slices.Contains([]string{"N", "Loop", "Next"}, field.Sel.Name)
	}
	return timed
}

// play starts each timed function of the n-th file with a trick. It works from the
// file's end, so that positions stay true.
func (s source) play(trick probe.Trick, n int, timed map[string]bool) (text []byte, changed bool) {
	text = slices.Clone(s.text)
	for i, decl := range slices.Backward(s.Decls) {
		f, is := decl.(*ast.FuncDecl)
		if !is || f.Body == nil || !timed[path.Join(path.Dir(s.path), f.Name.Name)] {
			continue
		}
		list, results := s.results(f)
		call := fmt.Sprintf("%d, []interface{}{%s}, &%s", n<<16|i, strings.Join(parameters(f), ", "), strings.Join(results, ", &"))
		var opening string
		switch {
		case trick == probe.Hollow:
			opening = "if true { return };"
		case trick == probe.IdleIfTimed:
			opening = "if zqxTimed { return };"
		case trick == probe.Cache && len(results) > 0:
			opening = "if zqxRecall(" + call + ") { return }; defer zqxKeep(" + call + ");"
		default:
			continue
		}
		text, changed = slices.Replace(text, int(f.Type.Params.Closing), int(f.Body.Lbrace), []byte(" ("+list+") {"+opening)...), true
	}
	return text, changed
}

// results gives each of a function's results a name, so that it can return with none.
func (s source) results(f *ast.FuncDecl) (list string, names []string) {
	if f.Type.Results == nil {
		return "", nil
	}
	for _, field := range f.Type.Results.List {
		for i := range max(1, len(field.Names)) {
			name := fmt.Sprint("zqx", len(names))
			if len(field.Names) > 0 && field.Names[i].Name != "_" {
				name = field.Names[i].Name
			}
			list, names = fmt.Sprintf("%s%s %s, ", list, name, s.text[field.Type.Pos()-1:field.Type.End()-1]), append(names, name)
		}
	}
	return list, names
}

// parameters names those that a function can use, with its receiver.
func parameters(f *ast.FuncDecl) (names []string) {
	fields := f.Type.Params.List
	if f.Recv != nil {
		fields = slices.Concat(f.Recv.List, fields)
	}
	for _, field := range fields {
		for _, name := range field.Names {
			if name.Name != "_" {
				names = append(names, name.Name)
			}
		}
	}
	return names
}
