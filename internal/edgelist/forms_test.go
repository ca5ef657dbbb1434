package edgelist

import (
	"strings"
	"testing"
)

// form is a small file and how it must be read: as edges, or as a refusal.
type form struct {
	name, text string
	o          Options
	want       string
}

const (
	ints     = "1>2 / 2>3"
	weighted = "1>2=3 / 2>3=0.5"
	abc      = "ann>bob / bob>cy"
	matrix   = "%%MatrixMarket matrix coordinate "
)

var (
	noWeight = Options{Weight: "none"}
	sessions = Options{Sessions: "auto"}

	eightRows  = strings.Repeat("ann,bob\n", 8)
	eightEdges = strings.Repeat("ann>bob / ", 7) + "ann>bob"
)

var accepted = []form{
	{name: "tabs", text: "1\t2\n2\t3\n", want: ints},
	{name: "runs of blanks", text: "  1   2 \n2 \t3", want: ints},
	{name: "aligned with tabs", text: "1\t\t2\n2\t3\n", want: ints},
	{name: "space then tab", text: "1 2\t3\n2 3\t.5\n", want: weighted},
	{name: "tab or space", text: "1\t2\n2 3\n", want: ints},
	{name: "commas and spaces", text: "1, 2\n2 , 3\n", want: ints},
	{name: "pipes", text: "ann|bob\nbob|cy\n", want: abc},
	{name: "ctrl-a", text: "a, \"b\x01c|d\nc|d\x01e\n", want: `a, "b>c|d / c|d>e`},
	{name: "other separator", text: "1:2\n2:3\n", o: Options{Separator: ":"}, want: ints},
	{name: "CR", text: "1,2\r2,3\r", want: ints},
	{name: "mixed line ends", text: "ann,bob\r\n\r\n \nbob,cy\r,\n", want: abc},
	{name: "UTF-8 mark", text: "\ufeff1,2\n2,3\n", want: ints},
	{name: "UTF-16", text: "\xff\xfe1\x00\t\x00\xe9\x00\n\x00", want: "1>é"},
	{name: "Latin-1 stays as it is", text: "\xfc,\xe9\n", want: "\xfc>\xe9"},
	{name: "opaque numbers", text: "007 7\n7 18446744073709551616\n9999999999999999999 -1\n0 00\n", want: "007>7 / 7>18446744073709551616 / 9999999999999999999>-1 / 0>00"},
	{name: "1.0 is a name", text: "1 1.0\n2 3\n3 4\n", want: "1>1.0 / 2>3 / 3>4"},
	{name: "names with spaces", text: "New York,Los Angeles\nSan Jose,New York\n", want: "New York>Los Angeles / San Jose>New York"},
	{name: "names with commas", text: "Doe, J\tRoe, K\n", want: "Doe, J>Roe, K"},
	{name: "names with numbers", text: "10 Main St\t20 High St\n", want: "10 Main St>20 High St"},
	{name: "names with pipes", text: "sp|A sp|B\nsp|B sp|C\n", want: "sp|A>sp|B / sp|B>sp|C"},
	{name: "coordinates", text: "1,2 3,4\n3,4 5,6\n", want: "1,2>3,4 / 3,4>5,6"},
	{name: "one name with a comma", text: "a b\nb c,d\nc a\n", want: "a>b / b>c,d / c>a"},
	{name: "Namibia", text: "ZA,NA\nNA,AO\n", want: "ZA>NA / NA>AO"},
	{name: "quotes", text: "\"a, b\",\"c \"\"d\"\"\"\n e , \"f\" \n", want: `a, b>c "d" / e>f`},
	{name: "quoted numbers", text: "\"1\",\"2\",\"3\"\n\"2\",\"3\",\"0,5\"\n", want: weighted},
	{name: "quotes among blanks", text: "\"a b\" c\n", want: "a b>c"},
	{name: "stray quotes", text: "\"Weird Al\" Y\t5\" disk\n\"open\tb\n", want: `"Weird Al" Y>5" disk / "open>b`},
	{name: "no quotes", text: "\"a\"\ta\n", o: Options{NoQuotes: true}, want: `"a">a`},
	{name: "Spark's escapes", text: "src,dst\n\"say \\\"hi\\\"\",b\n", want: `say "hi">b`},
	{name: "line break in another column", text: "source,note,target\n1,\"x\r\n9,9,9\n\"\"y\",2\n2,,3\n", want: ints},

	{name: "comments", text: "# a, b\n%c\n1 2\n#9 9\n2 3 # why\n", want: ints},
	{name: "comments among names", text: "#my graph\nann bob\n# x y\n#one two three\nbob cy\n", want: abc},
	{name: "hashtags", text: "#go,#rust\n# note\n#rust,c\n", want: "#go>#rust / #rust>c"},
	{name: "hashtags as targets", text: "1 #go\n2 #c\n", want: "1>#go / 2>#c"},
	{name: "mixed names", text: "x y\n007 7\nnull 7\nz q\n", want: "x>y / 007>7 / null>7 / z>q"},
	{name: "hashtags under a header", text: "tag,user\n#go,ann\n#c,bob\n", want: "#go>ann / #c>bob"},
	{name: "escaped names", text: "%C3%85land\tb\nb\tc\n%E2\tc\n", want: "%C3%85land>b / b>c / %E2>c"},
	{name: "no comments", text: "# a\tb\n", o: Options{Comments: "none"}, want: "# a>b"},

	{name: "header in any order", text: " WEIGHT ,Target,x,source\n3,2,,1\n0.5,3,y,2\n", want: weighted},
	{name: "header pairs", text: "to_user,from_user\nbob,ann\ncy,bob\n", want: abc},
	{name: "Neo4j", text: ":END_ID,:START_ID,:TYPE\n2,1,X\n3,2,X\n", want: ints},
	{name: "ids before labels", text: "source_name,target_name,source_id,target_id\na,b,1,2\nb,c,2,3\n", want: ints},
	{name: "dates are not ends", text: "user,friend,from_date,to_date\n1,2,5,6\n2,3,5,6\n", want: ints},
	{name: "unfamiliar header", text: "foo bar year\n1 2 1999\n2 3 2001\n", want: ints},
	{name: "unfamiliar header over names", text: "foo,bar,weight\nann,bob,1\nbob,cy,1\n", want: abc},
	{name: "header words", text: "Character A,Character B\nann,bob\nbob,cy\n", want: abc},
	{name: "numbered header", text: "node1,node2\nann,bob\nbob,cy\n", want: abc},
	{name: "header over codes", text: "kunde,ware\nk1,w1\nk2,w1\nk3,w2\n", want: "k1>w1 / k2>w1 / k3>w2"},
	{name: "header over capitals", text: "wer,kennt\n" + strings.Repeat("Ann,Bob\n", 8), want: strings.Repeat("Ann>Bob / ", 7) + "Ann>Bob"},
	{name: "columns of identifiers", text: "fan_handle,idolName\nann,bob\nbob,cy\n", want: abc},
	{name: "names that end like identifiers", text: "my_name,no_name\nann,surname\n", want: "my_name>no_name / ann>surname"},
	{name: "twins", text: "hero1,hero2\n" + eightRows, want: eightEdges},
	{name: "twins over names with digits", text: "peer_1,peer_2\nr2,d2\n" + eightRows, want: "r2>d2 / " + eightEdges},
	{name: "twins among their kind", text: "gate_a,gate_b\nhall_c,ann\n" + eightRows, want: "gate_a>gate_b / hall_c>ann / " + eightEdges},
	{name: "twin genes", text: "BRCA1,BRCA2\nEGFR,KRAS\n" + eightRows, want: "BRCA1>BRCA2 / EGFR>KRAS / " + eightEdges},
	{name: "twins in any order", text: "gene_b,gene_a\nbob,ann\ncy,bob\n", want: abc},
	{name: "twins apart", text: "user1_id,user1_city,user2_id,user2_city\n1,x,2,y\n2,y,3,z\n", want: ints},
	{name: "twins that are no ends", text: "user,item,tag1,tag2\n1,2,x,y\n2,3,y,z\n", o: Options{SharedIDs: true}, want: ints},
	{name: "time first", text: "event_time,user_id,item_id\n1700000000,1,2\n1700000001,2,3\n", o: Options{SharedIDs: true}, want: ints},
	{name: "date first", text: "created_at,wer,kennt\n2020-01-01,ann,bob\n2020-01-02,bob,cy\n", want: abc},
	{name: "three ids", text: "user_id,item_id,shop_id\n" + strings.Repeat("1,2,3\n", 8), want: strings.Repeat("1>2 / ", 7) + "1>2"},
	{name: "numbered names", text: "node1,node2\nnode3,node4\n", want: "node1>node2 / node3>node4"},
	{name: "letters", text: "u v\nx y\n", want: "u>v / x>y"},
	{name: "ends in names", text: "Start Bay,End Bay\nEnd Bay,Rye\n", want: "Start Bay>End Bay / End Bay>Rye"},
	{name: "first names recur", text: "a b\n1 2\n2 3\n3 4\n4 a\n", want: "a>b / 1>2 / 2>3 / 3>4 / 4>a"},
	{name: "placeholders", text: "_c0,_c1,_c2\n1,2,3\n2,3,.5\n", want: weighted},
	{name: "amount", text: "a_id,b_id,year,click_count\n1,2,1999,3\n2,3,1999,.5\n", want: weighted},
	{name: "pandas index", text: ",foo,bar\n0,1,2\n1,2,3\n", want: ints},
	{name: "pandas without names", text: ",0,1\n0,1,2\n1,2,3\n", want: ints},
	{name: "pandas without index", text: "0,1\nann,bob\nbob,cy\ncy,ann\n", want: abc + " / cy>ann"},
	{name: "R", text: "\"from\" \"to\"\n\"1\" \"ann\" \"bob\"\n\"2\" \"bob\" \"cy\"\n", want: abc},
	{name: "header in a comment", text: "# target, source, time\n2,1,1700000000\n3,2,1700000001\n", want: ints},
	{name: "marked header", text: "#source,target\nann,bob\nbob,cy\n", want: abc},
	{name: "header again", text: "src,dst\n1,2\n\ufeffsrc,dst\n2,3\n", want: ints},
	{name: "only a header", text: "user_id,item_id\n"},
	{name: "forced header", text: "foo,bar\nann,bob\nbob,cy\n", o: Options{Header: "yes"}, want: abc},
	{name: "denied header", text: "source,target\n", o: Options{Header: "no"}, want: "source>target"},
	{name: "columns by name", text: "p,q,r\ncy,x,bob\nbob,y,ann\n", o: Options{Source: "R", Target: "p"}, want: abc},
	{name: "columns by number", text: "3,2,1\n.5,3,2\n", o: Options{Source: "3", Target: "2", Weight: "1"}, want: weighted},
	{name: "title", text: "Links from A to B, 2020\n\nSource;Target\n-;-\nann;bob\nbob;cy\n", want: abc},
	{name: "padded title", text: "Report,,\n,,\nfoo,bar,weight\n1,2,3\n2,3,.5\n", want: weighted},
	{name: "title as wide as the table", text: "My graph\n\nfoo bar\n1 2\n2 3\n", want: ints},
	{name: "title without a header", text: "My small graph\n1\t2\n2\t3\n", want: ints},
	{name: "skipped lines", text: "3 2\n1 2\n2 3\n", o: Options{SkipLines: 1}, want: ints},
	{name: "Excel's separator line", text: "sep=;\na,b;c\n", want: "a,b>c"},
	{name: "trailing separator", text: "1,2,\n2,3,\n", want: ints},
	{name: "Markdown", text: "| from | to |\n|---|---|\n| ann | bob |\n| bob | cy |\n", want: abc},

	{name: "exponents", text: "1 2 3e0\n2 3 +5E-1\n", want: weighted},
	{name: "decimal commas", text: "1;2;3,000\n2;3;0,5\n", want: weighted},
	{name: "decimal commas among blanks", text: "a b 1,5\nb c 2,5\n", want: "a>b=1.5 / b>c=2.5"},
	{name: "semicolons and points", text: "1;2;3.000\n2;3;.5\n", want: weighted},
	{name: "thousands", text: "1\t2\t1,200\n2\t3\t1,200.5\n", o: Options{Decimal: "."}, want: "1>2=1200 / 2>3=1200.5"},
	{name: "zero weight", text: "1 2 1\n7 8 0.0\n2 3 1\n", want: ints},
	{name: "timestamps ignored", text: "1 2 1700000000\n2 3\n", o: noWeight, want: ints},
	{name: "weight and time", text: "1,2,3,1700000000\n2,3,.5,1700000000\n", want: weighted},

	{name: "SNAP undirected", text: "# Undirected graph: x.txt\n# FromNodeId\tToNodeId\n1\t2\n", want: "1~2"},
	{name: "KONECT sym", text: "% sym unweighted\n% 1 2 2\n1 2 5 99\n", want: "1~2"},
	{name: "KONECT large weights", text: "% asym posweighted\n1 2 1700000000\n", want: "1>2=1.7e+09"},
	{name: "KONECT bip", text: "% bip positive\n1 1 2\n", want: "left:1~right:1=2"},
	{name: "bipartite", text: "1 1\n", o: Options{Bipartite: true}, want: "left:1>right:1"},
	{name: "matrix", text: matrix + "real general\n%c\n3 3 2\n1 2 3\n2 3 .5\n", want: weighted},
	{name: "symmetric matrix", text: matrix + "pattern symmetric\n3 3 1\n2 1\n", want: "2~1"},
	{name: "rectangular matrix", text: matrix + "integer general\n1 2 1\n1 1 -4\n", o: noWeight, want: "row:1>col:1"},
	{name: "Gephi", text: "Source,Target,Type,Id,Weight\n1,2,Directed,0,2\n2,3,Undirected,1,1\na,b,UNDIRECTED,2,1\n", want: "1>2=2 / 2~3 / a~b"},
	{name: "networkx", text: "a b {'x': {'weight': 9}, 'y': \"'weight': 8, }\", 'weight': 2}\nb c {}\nc d {'weight': np.float64(0.5), 'z': 1}\n", want: "a>b=2 / b>c / c>d=0.5"},
	{name: "networkx key", text: "1,2,{'n': 3}\n2,3,{'n': 0.5}\n", o: Options{Weight: "n"}, want: weighted},
	{name: "adjacency list", text: "a b c\nb\n", o: Options{Format: "adjlist"}, want: "a>b / a>c"},
	{name: "adjacency list with colons", text: "1: 2, 3\n2: 3\n", o: Options{Format: "adjlist"}, want: "1>2 / 1>3 / 2>3"},
	{name: "adjacency list by its shape", text: "1 2 3 4\n2 3\n3\n4 1 2\n5\n6\n7\n8\n", want: "1>2 / 1>3 / 1>4 / 2>3 / 4>1 / 4>2"},
	{name: "session lines", text: "a b c\nd\nb b\n", o: sessions, want: "a>b / b>c / b>b"},
	{name: "padded session lines", text: "1,2,3\n4,5,\n", o: sessions, want: ints + " / 4>5"},
	{name: "session rows", text: "s,ann\nt,x\ns,bob\nt,y\ns,cy\n", o: sessions, want: abc + " / x>y"},
	{name: "session header", text: "item_id,time,user_id,session_id\n1,5,u,s\n2,6,u,s\n3,7,u,s\n9,8,u,t\n", o: sessions, want: ints},
	{name: "session rows with times", text: "7,2014-04-07,1\n7,2014-04-07,2\n7,2014-04-08,3\n", o: sessions, want: ints},
}

var refused = []form{
	{name: "negative", text: "1 2 1\n\n2 3 -1\n", want: "line 3: the weight -1 is negative"},
	{name: "NaN", text: "a,b,NaN\nc,d,1\n", want: "line 1: the weight NaN is not a number"},
	{name: "infinite", text: "1\t2\t1\r2\t3\tinf\r", want: "line 2: the weight +Inf is infinite"},
	{name: "huge", text: "1 2 1\r\n2 3 1e39\r\n", want: "line 2: the weight 1e+39 is beyond"},
	{name: "damaged first weight", text: "a,b,approx 3\nc,d,1\n", want: "line 1: the weight"},
	{name: "empty weight", text: "source,target,weight\n1,2,\n", want: "line 2: the weight is missing"},
	{name: "missing weight", text: "1 2 3\n2 3 4\n3 4\n", want: "line 3: the weight (column 3) is missing"},
	{name: "extra field", text: "1 2\n2 3\n3 4 5\n", want: "line 3: 3 fields"},
	{name: "unquoted comma", text: "source,target\nDoe, J,Roe\nann,bob\n", want: "line 2: 3 fields"},
	{name: "missing target", text: "1\t2\n3\n", want: "line 2: the target is missing"},
	{name: "missing first target", text: "ann\nbob,cy\ncy,dee\n", want: "line 1: the target is missing"},
	{name: "missing source", text: "1,2\n,3\n", want: "line 2: the source is missing"},
	{name: "empty middle", text: "1\t2\t3\n4\t\t5\n", want: "line 2: the target is missing"},
	{name: "empty column or two tabs", text: "1\t\t2\n", want: "--separator space"},
	{name: "name with a space", text: "a b\nb c\nNew York c\n", o: noWeight, want: "line 3"},
	{name: "failed look-up", text: "1,2\n#N/A,3\n", want: "line 2: the source is missing (#N/A)"},
	{name: "NULL", text: "1,2\n2,3\n3,NULL\n", want: "line 3: the target is missing (NULL)"},
	{name: "Hive's null", text: "a\x01\\N\n", want: "line 1: the target is missing"},
	{name: "one column", text: "a\nb\n", want: "line 1: the target is missing"},
	{name: "no target column", text: "Source,Weight\na,1\n", want: "--target"},
	{name: "id of what", text: "id,foo,bar\n1,2,3\n", want: "--source"},
	{name: "two columns for one end", text: "user_id,user_name,friend_id\n1,ann,2\n", want: "--source"},
	{name: "users and items numbered apart", text: "userId,movieId\n1,3\n5,8\n", want: "--bipartite"},
	{name: "items and users numbered apart", text: "item_id,user_id\n1,1\n", want: "--shared-ids"},
	{name: "id of an event", text: "rating_id,user_id,item_id\n1,1,2\n", want: "--source"},
	{name: "key of the table", text: "t_id,p_id,q_id\n1,1,2\n2,1,2\n3,1,2\n5,1,2\n6,1,2\n7,1,2\n8,1,2\n9,1,2\n", want: "--source"},
	{name: "date first, no header", text: "2020-01-01,1,2\n", want: "line 1: column 1 (\"2020-01-01\") looks like a time"},
	{name: "triples", text: "head,relation,tail\na,likes,b\n", want: "--source"},
	{name: "unknown column", text: "source,target\n1,2\n", o: Options{Weight: "w"}, want: `"source", "target"`},
	{name: "timestamp", text: "1 2 1700000000\n", want: "--weight none"},
	{name: "date", text: "a,b,2020-01-02\n", want: "timestamp"},
	{name: "label", text: "a,b,friend\n", want: "--weight none"},
	{name: "thousands or not", text: "1\t2\t1,200\n", want: "--decimal"},
	{name: "thousands among decimal commas", text: "1;2;1.200\n2;3;0,5\n", want: "--decimal"},
	{name: "float ids in one column", text: "1,2.0\n2,3.0\n", want: "different nodes"},
	{name: "list in a cell", text: "1\t2,3\n2\t3\n", want: "--format adjlist"},
	{name: "comment or name", text: "ann,bob\n#go,cy\nbob,cy\n", want: "line 2: \"#go,cy\" may be a comment"},
	{name: "name among numbers", text: "1 2\n#go 1\n", want: "line 2: \"#go 1\" may be a comment"},
	{name: "open quote", text: "a,b\n\"c,d\ne,f\n", want: "line 2: a quoted field"},
	{name: "line break in a name", text: "a,b\n\"c\nd\",e\n", want: "line 2: the source \"c\\nd\" holds"},
	{name: "line after a line break", text: "source,target,x\na,b,\"\n\"\nc,,\n", want: "line 4"},
	{name: "tab in a name", text: "a,b\nb,c\nc\td,e\n", want: "line 3"},
	{name: "NUL in a name", text: "a,b\nc\x00,e\n", want: "line 2"},
	{name: "long name", text: "a," + strings.Repeat("b", maxName+1), want: "over the limit"},
	{name: "short matrix", text: matrix + "pattern general\n3 3 2\n1 2\n", want: "promises 2 entries"},
	{name: "outside the matrix", text: matrix + "pattern general\n3 3 1\n0 2\n", want: "line 3: row"},
	{name: "dense matrix", text: "%%MatrixMarket matrix array real general\n1 1\n1\n", want: "coordinate"},
	{name: "skew matrix", text: matrix + "real skew-symmetric\n2 2 1\n2 1 1\n", want: "--weight none"},
	{name: "adjacency matrix", text: ",a,b,c\na,0,1,0\nb,1,0,1\nc,0,0,0\n", want: "adjacency matrix"},
	{name: "sessions of what shape", text: "s1\ta b\ns2\tc d\n", o: sessions, want: "--sessions=lines"},
	{name: "JSON", text: "{\"source\": 1, \"target\": 2}\n", want: "JSON"},
	{name: "GraphML", text: "<?xml version=\"1.0\"?>\n", want: "XML"},
	{name: "Pajek", text: "*Vertices 2\n1 a\n", want: "Pajek"},
	{name: "zip", text: "PK\x03\x04\x00\x00\x00\x00", want: "zip"},
	{name: "junk", text: "\x07\x00\x99\x10\x11 \x00", want: "binary"},
	{name: "bad option", text: "1 2\n", o: Options{Format: "xls"}, want: "--format"},
}

func TestAcceptedForms(t *testing.T) {
	for _, f := range accepted {
		t.Run(f.name, func(t *testing.T) {
			g, _ := mustRead(t, writeFile(t, "edges", f.text), f.o)
			wantEdges(t, g, strings.Split(f.want, " / "))
		})
	}
}

func TestRefusedForms(t *testing.T) {
	for _, f := range refused {
		t.Run(f.name, func(t *testing.T) {
			_, _, err := readFile(writeFile(t, "edges", f.text), f.o)
			wantError(t, err, f.want)
		})
	}
}

func TestDoubtsAreNoted(t *testing.T) {
	for _, f := range []form{
		{text: "wer,kennt\nann,bob\n", want: "--header"},
		{text: "wer1,kennt2\nann,bob\n", want: "--header"},
		{text: "u1,u2\nu3,u4\n"},
		{text: "ann,bob\nbob,cy\n"},
		{text: "user_id,friend_id\n1,2\n"},
		{text: "session,item,ts\ns,a,5\ns,b,3\n", o: sessions, want: "sort them by time"},
		{text: "session,item,ts\ns,a,5\nt,a,3\ns,b,10\n", o: sessions},
	} {
		_, account := mustRead(t, writeFile(t, "edges", f.text), f.o)
		if notes := strings.Join(account.Notes, ""); !strings.Contains(notes, f.want) || (notes == "") != (f.want == "") {
			t.Errorf("%q: notes %q", f.text, notes)
		}
	}
}
