from helm.memory.entities.spotting import entities_in


def test_a_question_word_is_not_taken_for_a_surname(store, talk):
    talk("I had lunch with Cindy Lou Who today. She is a florist.")
    assert [named.candidates[0].name for named in entities_in(store, "Where is Cindy?")] == ["Cindy Lou Who"]
    assert entities_in(store, "Who painted the ceiling?") == []
