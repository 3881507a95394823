#include "transcript/subtitles/function_words.h"

#include <string.h>
#include <utf8proc.h>

#include "base/text/utf8.h"
#include "text/words.h"

enum { LONGEST_WORD = 24 }; /* in bytes */

/* Each list has a space before and after every word, and they come in the order of WordClass. */
static const struct {
    const char *language, *lists[WORD_PARTICLE];
} languages[] = {
    {"en",
     {" a an the my your our their its every ",
      " of to in on at for with from by into onto about between during without within through "
      "towards toward under upon as than ",
      " and but or nor because if when while although unless until whether which who whose where ",
      " i we they he she i'm i've i'll i'd we're we've we'll they're they've you're you've you'll "
      "he's she's it's there's am is are was were be been has have had will would shall should can "
      "could may might must don't doesn't didn't not very his her any some these those kind sort "
      "lot couple ",
      " me him us them "}},
    {"de",
     {" der die das den dem des ein eine einen einem einer eines mein meine meinen meinem meiner "
      "dein deine seine seinen seinem seiner ihre ihren ihrem ihrer unser unsere kein keine ",
      " in im ins am ans bei beim mit nach von vom zu zum zur für gegen ohne durch über unter "
      "zwischen seit wegen auf aus ",
      " und aber oder denn dass weil wenn ob obwohl als sondern während ",
      " ich du er wir man sehr "}},
    {"nl",
     {" de het een mijn jouw onze hun uw geen ",
      " in op aan van met voor naar bij uit door over onder tussen zonder te ",
      " en maar of want omdat dat als terwijl ", " ik jij hij wij we heel "}},
    {"fr",
     {" le la les un une des du mon ma mes ton ta tes son sa ses notre nos votre vos leurs ce cet "
      "cette ces ",
      " à au aux de en dans sur sous pour par avec sans chez vers entre ",
      " et mais ou car que qui dont où si quand lorsque parce ",
      " je tu il ils on ne se me te est sont très "}},
    {"es",
     {" el la los las un una unos unas mi mis tu tus su sus nuestro nuestra ",
      " a al de del en con sin por para sobre entre desde hasta hacia ",
      " y e o u pero que porque si cuando aunque donde ",
      " se me te le les lo nos no muy es ha he "}},
    {"pt",
     {" o a os as um uma uns umas meu minha meus minhas seu sua seus suas nosso nossa ",
      " de do da dos das em no na nos nas ao à aos às por pelo pela para com sem sobre entre ",
      " e mas ou que porque se quando embora onde ", " eu não muito é "}},
    {"it",
     {" il lo la i gli le un uno una mio mia tuo tua suo sua ",
      " di a da in con su per tra fra del dello della dei degli delle al alla ai alle dal dalla "
      "nel nella nei sul sulla ",
      " e ed ma o che perché se quando mentre dove ", " non si mi ti ci è ha ho molto "}},
    {"sv",
     {" en ett min mitt mina din ditt dina sin sitt sina ",
      " i på av till från med för om vid utan ", " och men eller att som när eftersom ",
      " jag vi han hon "}},
    {"pl",
     {"", " w we z ze na do od o po za przy przez dla bez pod nad u ",
      " i a ale lub albo że bo gdy jeśli który która które ", " nie bardzo "}},
    {"cs",
     {"", " v ve s se z ze k ke na do od o po za při pro bez pod nad u ",
      " a i ale nebo že protože když který která které ", ""}},
    {"ru",
     {"", " в во на с со к ко у о об от до из за по для без при под над через ",
      " и а но или что чтобы если когда который которая которые ", " не я мы очень "}},
    {"uk",
     {"", " в у на з із зі до від за по для без при під над через про ",
      " і й а але або що щоб якщо коли який яка які ", " не я ми дуже "}},
    {"ar", {"", " في من إلى على عن مع بين ", " و أو لكن أن إذا الذي التي ", " لا لم لن قد "}},
    {"hi", {"", "", " और लेकिन या कि क्योंकि अगर जो ", "", " का की के को में से पर ने है हैं था थी थे "}},
    {"tr", {" bir ", "", " ve ama veya çünkü ", "", " de da mi mı mu mü ki için gibi ile "}},
    {"zh",
     {"", " 在 把 被 从 從 对 對 ", " 和 与 與 或 但 ", " 不 很 ",
      " 的 了 着 著 们 們 吗 嗎 呢 吧 "}},
};

/* Writes " word ", in small letters. False if it is too long to be in a list. */
static bool spell(const char *word, size_t size, char key[static LONGEST_WORD + 8])
{
    size_t length = 1, kept = 1;
    for (size_t at = 0; at < size;) {
        int32_t code = 0;
        bool is_letter = word_character_size(word + at);
        at += utf8_next(word + at, size - at, &code);
        if (!is_letter && length == 1) continue;
        if (length > LONGEST_WORD || code < 0) return false;
        code = code == L'’' ? '\'' : utf8proc_tolower(code);
        length += (size_t)utf8proc_encode_char(code, (utf8proc_uint8_t *)key + length);
        if (is_letter) kept = length;
    }
    key[0] = key[kept] = ' ';
    key[kept + 1] = '\0';
    return kept > 1;
}

static WordClass class_in(size_t language, const char *key)
{
    for (size_t i = 0; i < WORD_PARTICLE; i++) {
        const char *list = languages[language].lists[i];
        if (list && strstr(list, key)) return (WordClass)(i + 1);
    }
    return WORD_PLAIN;
}

WordClass word_class(const char *word, size_t size, const char *language)
{
    char key[LONGEST_WORD + 8];
    for (size_t i = 0; i < COUNT_OF(languages); i++) {
        if (strcmp(language, languages[i].language) == 0 && spell(word, size, key))
            return class_in(i, key);
    }
    return WORD_PLAIN;
}

const char *language_by_function_words(const char *text)
{
    size_t votes[COUNT_OF(languages)] = {0}, best = 0;
    char key[LONGEST_WORD + 8];
    for (; *text; text = words_next(text)) {
        if (!spell(text, strcspn(text, " "), key)) continue;
        for (size_t i = 0; i < COUNT_OF(languages); i++) votes[i] += class_in(i, key) != WORD_PLAIN;
    }
    for (size_t i = 0; i < COUNT_OF(languages); i++) {
        if (votes[i] > votes[best]) best = i;
    }
    /* Words that are not spaced get no votes. */
    return votes[best] ? languages[best].language : "zh";
}
