package edgelist

import (
	"regexp"
	"slices"
	"strings"
)

// The words that headers use.
var (
	sourceWords = strings.Fields("source src from origin orig start sender citing follower")
	targetWords = strings.Fields("target tgt trg dst dest destination to end receiver recipient cited followee followed")
	// weightWords name the weight outright, and amountWords do if there is only one of them.
	weightWords  = strings.Fields("weight weights edgeweight wt wgt w")
	amountWords  = strings.Fields("weight value count cnt score rating strength frequency freq clicks similarity")
	timeWords    = strings.Fields("time timestamp ts date datetime year day valid at")
	sessionWords = strings.Fields("session sess sid visit basket order visitor user uid customer")
	itemWords    = strings.Fields("item iid product sku aid page article track song movie video url node")
	nodeWords    = strings.Fields("id node vertex name label")
	// eventWords name a row of a table, as in rating_id, rather than a node.
	eventWords = strings.Fields("interaction event rating review transaction purchase click record log link relation relationship follow friendship")
	// idWords end the name of a column of identifiers, as in author_handle.
	idWords = strings.Fields("id uid uuid name username handle login email url symbol accession asin sku code key title label")
	// nounWords are further words by which a row over string names is known to be a header.
	nounWords = strings.Fields(`id ids node nodes vertex name label index key edge col column u v i j x y left right first second
		parent child head tail subject object relation type friend follows following neighbor neighbour author paper
		actor character person member account gene protein drug disease city airport station word term tag hashtag
		entity package dependency caller callee buyer seller employee manager query document domain link ego alter
		prev curr next items sequence sessions interactor bait prey predator ligand receptor regulator tf species
		compound company country artist film book reviewer retweeter mentioned`)
)

var wordPattern = regexp.MustCompile(`\p{Lu}?\p{Ll}+|\p{Lu}+|\p{L}+|\d+`)

// words splits FromNodeId, from_node_id and ":START_ID" alike, into lower case.
func words(name string) []string {
	const longest = 100
	list := wordPattern.FindAllString(name[:min(len(name), longest)], -1)
	for i, word := range list {
		list[i] = strings.ToLower(word)
	}
	return list
}

// compact is a name without its case, spaces and punctuation.
func compact(name string) string { return strings.Join(words(name), "") }

func hasWord(name string, list []string) bool {
	return slices.ContainsFunc(words(name), func(w string) bool { return slices.Contains(list, w) })
}

func endsInWord(name string, list []string) bool {
	own := words(name)
	return len(own) > 0 && slices.Contains(list, own[len(own)-1])
}

// afterRole returns what is left of a name that has one of the role's words: "nodeid" of FromNodeId.
func afterRole(name string, role []string) (rest string, ok bool) {
	list := words(name)
	if i := slices.IndexFunc(list, func(w string) bool { return slices.Contains(role, w) }); i >= 0 {
		return strings.Join(slices.Delete(list, i, i+1), ""), true
	}
	for _, suffix := range []string{"nodeid", "node", "id"} { // written as one word
		if stem, found := strings.CutSuffix(strings.Join(list, ""), suffix); found && slices.Contains(role, stem) {
			return suffix, true
		}
	}
	return "", false
}

// namedEnds finds the columns that call themselves source and target. Of several pairs it takes the plainest, so
// Source and Target win over source_label and target_label.
func namedEnds(names []string) (source, target int, ok bool) {
	const most = 64 // columns to look at
	best := 0
	for i, a := range names[:min(len(names), most)] {
		rest, isSource := afterRole(a, sourceWords)
		if !isSource || hasWord(a, timeWords) || isDigits(rest) {
			continue
		}
		rank := 1
		if rest == "" {
			rank = 3
		} else if strings.HasSuffix(rest, "id") || rest == "node" {
			rank = 2
		}
		if hasWord(a, []string{"start"}) && rank != 2 && len(names) > 3 {
			continue // start and end are as often times or positions
		}
		for j, b := range names[:min(len(names), most)] {
			if other, isTarget := afterRole(b, targetWords); isTarget && other == rest && i != j && rank > best {
				source, target, best = i, j, rank
			}
		}
	}
	return source, target, best > 0
}

// twinMarks tell apart two columns of one kind, as in gene_a and gene_b. The first of each pair is the source's.
var twinMarks = [][2]string{{"a", "b"}, {"1", "2"}, {"0", "1"}, {"x", "y"}, {"i", "j"}, {"u", "v"}, {"left", "right"}}

// precedesTwin reports whether two names differ only in one of the twinMarks.
func precedesTwin(first, second string) bool {
	a, b := words(first), words(second)
	if len(a) != len(b) || len(a) < 2 || placeholder.MatchString(first) {
		return false
	}
	for i := range a {
		if a[i] != b[i] {
			return slices.Contains(twinMarks, [2]string{a[i], b[i]}) && slices.Equal(a[i+1:], b[i+1:])
		}
	}
	return false
}

func areTwins(a, b string) bool { return precedesTwin(a, b) || precedesTwin(b, a) }

// subject is what a column is about: "user" for user_id and for userName.
func subject(name string) string {
	list := words(name)
	if n := len(list); n > 1 && slices.Contains(idWords, list[n-1]) {
		list = list[:n-1]
	}
	return strings.Join(list, "")
}

// columnFor finds the column named for the earliest of the words, as in "session" or "session_id".
func columnFor(names, list []string) int {
	for _, word := range list {
		for _, suffix := range []string{"id", "", "key", "name"} {
			if i := slices.IndexFunc(names, func(name string) bool { return compact(name) == word+suffix }); i >= 0 {
				return i
			}
		}
	}
	return absent
}

var headerWords = slices.Concat(sourceWords, targetWords, weightWords, amountWords, timeWords, sessionWords, itemWords, idWords, nounWords)

// isHeaderWord reports whether a name is made of words that headers use, as in user_id, Protein A and node2.
func isHeaderWord(name string) bool {
	list := words(name)
	if n := len(list); n > 1 && slices.Contains([]string{"0", "1", "2", "a", "b"}, list[n-1]) {
		list = list[:n-1]
	}
	if n := len(list); n > 1 && list[n-1] == "id" {
		return true
	}
	return len(list) > 0 && all(list, func(w string) bool {
		return slices.Contains(headerWords, w) || slices.Contains(headerWords, strings.TrimSuffix(w, "id"))
	})
}

var placeholder = regexp.MustCompile(`(?i)^(_?(c|col|column|v|x|var|field|f)[ _]?\d+|\d)$`)

// isRowNumber reports whether a column is the one that pandas and R put first.
func isRowNumber(name string) bool {
	return strings.TrimSpace(name) == "" || slices.Contains([]string{"unnamed0", "index", "idx", "row", "rowid", "edgeid", "indexlevel0"}, compact(name))
}
