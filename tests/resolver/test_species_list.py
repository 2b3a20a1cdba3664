from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fiftyone_mwd.errors import MwdError
from fiftyone_mwd.resolver.given_species import namings_in
from fiftyone_mwd.resolver.species_list import Naming, SpeciesList

NOW = datetime(2024, 7, 1)
TURTLE, RAY = (
    Naming("green turtle", "Chelonia mydas", "Cheloniidae"),
    Naming("Mobula alfredi", "Mobula alfredi"),
)


def test_typed_names_may_carry_a_scientific_one_and_none_is_guessed():
    typed = "green  turtle (Chelonia mydas), Mobula alfredi; Blue tang,shark (juvenile), cod (Gadus morhua L., 1758),"
    assert namings_in(typed) == [
        TURTLE._replace(family=None),
        RAY,
        Naming("Blue tang"),
        Naming("shark (juvenile)"),
        Naming("cod", "Gadus morhua L., 1758"),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "name,scientific name,family\ngreen turtle,Chelonia mydas,Cheloniidae\n,Mobula alfredi,\n",
        "Our list\n\nFAMILY;Genus;Species;Common name\nCHELONIIDAE;Chelonia;mydas;green turtle\n"
        ";;;\n;Mobula;alfredi;\n",
        "Common name\tSpecies\tFamily\r\ngreen turtle\tChelonia mydas\tCheloniidae\r\nNA\tMobula alfredi\t\r\n",
        "species,family\ngreen turtle (Chelonia mydas),Cheloniidae\nMobula alfredi\0,\n",
    ],
)
def test_a_table_is_read_as_people_save_it(text, tmp_path):
    (tmp_path / "list.csv").write_text(text)
    assert namings_in(tmp_path / "list.csv") == namings_in(str(tmp_path / "list.csv")) == [TURTLE, RAY]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (" , ", "at least one"),
        ("empty", "is a verdict"),
        ("x" * 101, "1 to 100"),
        (map(str, range(501)), "at most 500"),
    ],
)
def test_a_bad_list_is_refused(given, cause):
    with pytest.raises(MwdError, match=cause):
        namings_in(given)


NAMES = st.sampled_from(["ray", "Ray", "r.ay", "r ay", "eel", "animal", "$cod"])


@given(st.lists(st.tuples(st.sampled_from(["add", "rename", "merge"]), NAMES, NAMES), max_size=12))
def test_whatever_is_done_each_key_leads_to_one_listed_species_with_a_name_of_its_own(steps):
    listed, keys = SpeciesList(), set()
    for step, one, other in steps:
        try:
            if step == "add":
                listed = listed.adding([Naming(one)], NOW)
            elif step == "rename":
                listed = listed.renaming(listed.require(one), Naming(other))
            else:
                listed = listed.merging(listed.require(one), listed.require(other), NOW)
        except MwdError:
            continue
        assert keys <= listed.entries.keys()
        keys = set(listed.entries)
        assert {listed.current(key) for key in keys} == set(listed.species)
        assert all(listed.find(one.name.upper()) == one for one in listed.species)
        assert sorted(m.key for one in listed.species for m in listed.members(one.key)) == sorted(keys)
