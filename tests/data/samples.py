"""One small dataset in the many forms that people save it in, and files that must be refused."""

import gzip
import io
import json
import zipfile
from datetime import UTC, datetime

import openpyxl
import pandas as pd

HEADER = ["user", "item", "rating", "timestamp"]
ROWS = [
    ("1", "007", 4.5, datetime(2021, 2, 3)),
    ("1", "7", 3.5, datetime(2021, 2, 14)),
    ("1", "NA", 1.5, datetime(2021, 3, 25)),
    ("2", "007", 5.0, datetime(2021, 4, 3)),
    ("2", "12", 3.0, datetime(2020, 12, 31)),
]
THRESHOLD = 3.5


def seconds(moment):
    return int(moment.replace(tzinfo=UTC).timestamp())


LIKED = {(user, item): seconds(moment) for user, item, rating, moment in ROWS if rating >= THRESHOLD}
GRAPH = 'item,relation,attribute\n007,director,Kieślowski\n7,director,Kieślowski\n12,genre,"crime, drama"\n'


def text(separator=",", header=HEADER, time=seconds, number=str, quote="", end="\n", extra=()):
    rows = [[user, item, number(rating), str(time(moment)), *extra] for user, item, rating, moment in ROWS]
    return "".join(
        separator.join(quote + cell + quote for cell in row) + end for row in [header, *rows] if row
    )


def dated(layout):
    return text(";", time=lambda moment: moment.strftime(layout))


def workbook(*sheets):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for number, rows in enumerate(sheets):
        sheet = book.create_sheet() if number else book.active
        for row in rows:
            sheet.append(row)
    book.save(content)
    return content.getvalue()


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in files.items():
            archive.writestr(name, member)
    return content.getvalue()


CLEAN = text()
_FRAME = pd.DataFrame(ROWS, columns=HEADER)
_RECORDS = [dict(zip(HEADER, (int(u), i, r, seconds(m)), strict=True)) for u, i, r, m in ROWS]
_TEXTS = {
    "clean": CLEAN,
    "semicolons": text(";"),
    "tabs": text("\t"),
    "bars": text("|"),
    "spaces": text(" "),
    "double colons": text("::"),
    "double colons, no header": text("::", header=None),
    "no header": text(header=None),
    "spaces after the separator": text(", "),
    "spaces around quoted cells": text(" , ", quote='"'),
    "decimal commas": text(";", number=lambda value: str(value).replace(".", ",")),
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": text(end="\r\n"),
    "CR": text(end="\r"),
    "separator at line ends": text(end=",\n"),
    "blank rows": "\n" + text(end="\n\n,,,\n  \n"),
    "title above": "Ratings, exported 3 February, 2021\nsep=;\n\n" + text(";"),
    "title and total": "Ratings,,,\n" + CLEAN + "Total,,17.5,n=5\n",
    "ids summed too": CLEAN + "Total,33,17.5,\n",
    "header repeated": CLEAN + CLEAN,
    "MovieLens headers": text(header=["UserID", "movieId", "Rating", "Timestamp"]),
    "spaced headers": text(header=["User ID", "item_id", "Stars", "Date"]),
    "extra columns": text(header=[*HEADER, "label", "id"], extra=["a film", "9"]),
    "pandas index, other order": _FRAME[HEADER[::-1]].to_csv(),
    "date and time apart": text(header=[*HEADER[:3], "date", "time"], time=datetime.date, extra=["00:00"]),
    "milliseconds": text(time=lambda moment: seconds(moment) * 1000),
    "nanoseconds": text(time=lambda moment: seconds(moment) * 10**9),
    "seconds and milliseconds": text(time=lambda moment: seconds(moment) * 1000 ** (moment.day % 2)),
    "grouped digits": text(";", time=lambda moment: f"{seconds(moment):,}"),
    "spreadsheet serials": text(time=lambda moment: (moment - datetime(1899, 12, 30)).days),
    "ISO dates": dated("%Y-%m-%d"),
    "ISO with a zone": dated("%Y-%m-%dT02:00:00+02:00"),
    "compact dates": dated("%Y%m%d"),
    "month names": dated("%d %b %Y"),
    "American month names": dated("%B %d, %Y"),
    "day first": dated("%d/%m/%Y"),
    "day first with points": dated("%d.%m.%y 00:00"),
    "month first": dated("%m/%d/%Y 12:00 AM"),
}
FORMS = {name: {"interactions.csv": content} for name, content in _TEXTS.items()} | {
    "gzip": {"interactions.csv.gz": gzip.compress(CLEAN.encode())},
    "zip": {"interactions.csv.zip": zipped({"interactions.csv": CLEAN})},
    "Excel": {"interactions.xlsx": workbook([["Notes"], ["none"]], [["Ratings"], [], HEADER, *ROWS])},
    "Parquet": {"interactions.parquet": _FRAME.assign(user=_FRAME["user"].astype(float)).to_parquet()},
    "JSON": {"interactions.json": json.dumps(_RECORDS)},
    "JSON lines": {"interactions.jsonl": "\n".join(map(json.dumps, _RECORDS)) + "\n"},
    "capitals": {"Interactions.CSV": CLEAN},
}

# What replaces or joins the clean files, and the words that the refusal must have.
FAULTS = {
    "ambiguous dates": (
        {"interactions.csv": "user,item,timestamp\n1,7,03/04/2021\n1,12,05/04/2021\n"},
        ["line 2", "03/04/2021", "ambiguous", "dmy or mdy"],
    ),
    "dates in both orders": (
        {"interactions.csv": "user,item,timestamp\n1,7,13/04/2021\n1,12,04/25/2021\n"},
        ["line 3", "day first"],
    ),
    "no date": (
        {"interactions.csv": "user,item,timestamp\n1,7,2021-01-01\n1,12,12:30\n"},
        ["line 3", "12:30"],
    ),
    "no such day": ({"interactions.csv": "user,item,timestamp\n1,7,2021-02-30\n"}, ["line 2", "not a date"]),
    "no number": ({"interactions.csv": "user,item,rating\n\n1,7,good\n"}, ["line 3", "'good'"]),
    "ambiguous comma": ({"interactions.csv": "user;item;rating\n1;7;1,234\n"}, ["line 2", "thousands"]),
    "not UTF-8": ({"kg.csv": GRAPH.encode("cp1250")}, ["kg.csv, line 2", "encoding"]),
    "UTF-16": ({"interactions.csv": CLEAN.encode("utf-16-le")}, ["interactions.csv, line 1", "encoding"]),
    "no ids in common": (
        {"kg.csv": "item,relation,attribute\ntt01,genre,war\n"},
        ["'tt01'", "'007', '7', '12'"],
    ),
    "unknown column": ({"interactions.csv": "who,item\nann,7\n"}, ["no user column", "who, item"]),
    "half a graph": ({"kg.csv": "item,relation\n7,genre\n"}, ["kg.csv needs"]),
    "unquoted comma": ({"kg.csv": GRAPH.replace('"', "")}, ["kg.csv, line 4", "more cells"]),
    "unquoted commas far down": ({"kg.csv": GRAPH + "7,genre,war\n" * 99 + "7,a,b,c,d,e\n"}, ["line 104"]),
    "lines of items": ({"interactions.csv": "0 7 12 3 4 5\n1 7\n"}, ["6 columns and no header", "KGAT"]),
    "empty": ({"interactions.csv": ""}, ["interactions.csv is empty"]),
    "header alone": ({"interactions.csv": "user,item\n"}, ["no interactions"]),
    "only zeros": ({"interactions.csv": "user,item,rating\n1,7,0\n"}, ["No rating counts"]),
}

LABELS = ["M*A*S*H", "$9.99", "<b>x</b>", "</script>", "![x](u)", "=1+1", "[[x]]", "Żółć", "千と千尋"]
IDS = ["007", "7", "0", "NA", "nan", "null", "1e3", "None", "true"]

# Awkward ids and labels, namesakes, repeats, 0/1 ratings, a user only in test, an item without facts, cycles.
AWKWARD = {
    "train.csv": "user,item,rating,timestamp\n"
    + "".join(f"{user},{item},1,{n + 1}\n" for user in IDS[:3] for n, item in enumerate(IDS) if item != user)
    + "NA,h1,1,50\nNA,h1,1,70\nNA,h1,1,60\nNA,alien,1,5\nNA,h2,1,6\nNA,7,0,9\nnull,bare,1,1\n",
    "test.csv": "user,item,rating,timestamp\nNA,h1,1,99\nNA,007,1,99\nstranger,7,1,99\n",
    "kg.csv": "item,relation,attribute\n"
    + "".join(f"{item},tag,{item}\n{item},genre,{LABELS[n // 3]}\n" for n, item in enumerate(IDS))
    + "h1,genre,M*A*S*H\nh2,genre,M*A*S*H\nalien,part of the series,Alien\nalien,part of the series,Alien\n",
    "items.csv": "item,label\n"
    + "".join(f"{item},{label}!\n" for item, label in zip(IDS, LABELS, strict=True))
    + "h1,Hamlet\nh2,Hamlet\nalien,Alien\n",
    "hierarchy.csv": "attribute,broader\nM*A*S*H,$9.99\n$9.99,M*A*S*H\nAlien,Alien\n",
}

KGAT = {
    "train.txt": "0 0 1 1 \n1 1 2\n2 3\n",
    "valid.txt": "0 3\n",
    "test.txt": "0 2\n1 \n2 0\n",
    "kg_final.txt.zip": zipped({"kg_final.txt": "0 0 4\n4 1 0\n1 0 4\n4 1 1\n0 2 1\n2 0 5\n2 0 5\n"}),
    "entity_list.txt": 'org_id remap_id\nThe_Quest_(film) 0\n"Stray quote 2 1\n 2\nm.0_x 3\nCategory:War_films 4\n'
    "http://dbpedia.org/resource/AC/DC 5\n",
    "relation_list.txt": "org_id remap_id\nfilm.actor 0\nactor.film 1\nfilm.sequel 2\n",
    "item_list.txt": "org_id remap_id freebase_id\nB0 0 m.0\nB1 1 m.1\nB2 2 m.2\nB3 3 m.0_x\n",
    "user_list.txt": "org_id remap_id\nA 0\nB 1\nC 2\n",
}
RECBOLE = {
    "x.inter": "user_id:token\titem_id:token\trating:float\ttimestamp:float\n"
    "1\t1\t4\t10\n1\t2\t3\t20\n2\t3\t5\t30\n2\t4\t5\t40\n",
    "x.item": "item_id:token\tmovie_title:token_seq\trelease_year:token\tclass:token_seq\n"
    "1\tBirdcage, The\t1996\tComedy Drama\n2\tChasing Amy\t1997\tDrama\n3\tChasing Amy\t1997\tDrama\n",
    "x.link": "item_id:token\tentity_id:token\n1\tm.1\n2\tm.2\n3\tm.2\n9\tm.9\n",
    "x.kg": "head_id:token\trelation_id:token\ttail_id:token\nm.1\tfilm.actor\tm.a\nm.a\tactor.film\tm.1\n"
    "m.a\tactor.film\tm.2\nm.9\tfilm.actor\tm.a\n",
}
PAPER_FILMS = {
    "train.dat": "1,1,1,964982703\n1,2,1,964981247\n2,1,1,964982224\n",
    "test.dat": "2,2,1,964982363\n",
    "movies.csv": 'movieId,title,genres\n1,"Matrix, The (1999)",Action\n2,"Haine, La (Hate, The) (1995)",Crime\n',
    "props_wikidata_movielens_small.csv": "movieId,title,prop,obj,imdbId\n1,The Matrix,genre,noir,tt1\n"
    "2,La Haine,genre,noir,tt2\n2,La Haine,composer,,tt2\n",
    "props_hierarchy_wikidata_movielens_small.csv": "obj,super_obj\nnoir,film\nfilm,noir\nfilm,film\n",
    "ratings.csv": "userId,movieId,rating,timestamp\n9,9,4.0,964982703\n",
    "links.csv": "movieId,imdbId,tmdbId\n1,0133093,603\n",
    "README.txt": "Terms.\n",
}
PAPER_ARTISTS = {
    "train.dat": "2,51,1\n2,52,1\n3,52,1\n3,53,1\n",
    "test.dat": "2,53,1\n",
    "artists.dat": 'id\tname\turl\tpictureURL\n51\t"Weird Al" Yankovic\tu\tp\n52\t"Heroes"\tu\t\n53\tAir\tu\tp\n',
    "user_taggedartists.dat": "userID\tartistID\ttagID\tday\tmonth\tyear\n2\t51\t1\t1\t4\t2009\n"
    "2\t51\t2\t1\t5\t2010\n2\t52\t1\t1\t1\t1956\n9\t52\t1\t1\t1\t2008\n",
    "props_artists_id.csv": "id,artist,prop,obj,wiki_id,name\n51,Al,inception,1992-01-01T00:00:00Z,Q1,Al\n"
    "53,Air,inception,1992-01-01T00:00:00Z,Q2,Air\n52,H,influenced by,Air,Q3,H\n",
}
