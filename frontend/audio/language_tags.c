#include "frontend/audio/language_tags.h"

#include <string.h>
#include <strings.h>

#include "base/buffer.h"

/* Every language of ISO 639-1 with its other codes, and names for those that Whisper knows. */
/* clang-format off */
static const char *const LANGUAGES[] = {
    "aa,aar", "ab,abk", "ae,ave", "af,afr,afrikaans", "ak,aka", "am,amh,amharic", "an,arg",
    "ar,ara,arabic", "as,asm,assamese", "av,ava", "ay,aym", "az,aze,azerbaijani", "ba,bak,bashkir",
    "be,bel,belarusian", "bg,bul,bulgarian", "bh,bih", "bi,bis", "bm,bam", "bn,ben,bengali",
    "bo,bod,tib,tibetan", "br,bre,breton", "bs,bos,bosnian", "ca,cat,catalan,valencian", "ce,che",
    "ch,cha", "co,cos", "cr,cre", "cs,ces,cze,czech", "cu,chu", "cv,chv", "cy,cym,wel,welsh",
    "da,dan,danish", "de,deu,ger,german", "dv,div", "dz,dzo", "ee,ewe", "el,ell,gre,greek",
    "en,eng,english", "eo,epo", "es,spa,spanish,castilian", "et,est,estonian", "eu,eus,baq,basque",
    "fa,fas,per,persian,farsi", "ff,ful", "fi,fin,finnish", "fj,fij", "fo,fao,faroese",
    "fr,fra,fre,french", "fy,fry", "ga,gle", "gd,gla", "gl,glg,galician", "gn,grn",
    "gu,guj,gujarati", "gv,glv", "ha,hau,hausa", "haw,hawaiian", "he,heb,iw,hebrew", "hi,hin,hindi",
    "ho,hmo", "hr,hrv,scr,croatian", "ht,hat,haitian creole,haitian", "hu,hun,hungarian",
    "hy,hye,arm,armenian", "hz,her", "ia,ina", "id,ind,in,indonesian", "ie,ile", "ig,ibo", "ii,iii",
    "ik,ipk", "io,ido", "is,isl,ice,icelandic", "it,ita,italian", "iu,iku", "ja,jpn,japanese",
    "jw,jv,jav,javanese", "ka,kat,geo,georgian", "kg,kon", "ki,kik", "kj,kua", "kk,kaz,kazakh",
    "kl,kal", "km,khm,khmer", "kn,kan,kannada", "ko,kor,korean", "kr,kau", "ks,kas", "ku,kur",
    "kv,kom", "kw,cor", "ky,kir", "la,lat,latin", "lb,ltz,luxembourgish", "lg,lug", "li,lim",
    "ln,lin,lingala", "lo,lao", "lt,lit,lithuanian", "lu,lub", "lv,lav,latvian", "mg,mlg,malagasy",
    "mh,mah", "mi,mri,mao,maori", "mk,mkd,mac,macedonian", "ml,mal,malayalam", "mn,mon,mongolian",
    "mr,mar,marathi", "ms,msa,may,malay", "mt,mlt,maltese", "my,mya,bur,myanmar,burmese", "na,nau",
    "nd,nde", "ne,nep,nepali", "ng,ndo", "nl,nld,dut,dutch,flemish", "nn,nno,nynorsk",
    "no,nor,nb,nob,bokmal,norwegian", "nr,nbl", "nv,nav", "ny,nya", "oc,oci,occitan", "oj,oji",
    "om,orm", "or,ori", "os,oss", "pa,pan,punjabi,panjabi", "pi,pli", "pl,pol,polish",
    "ps,pus,pashto,pushto", "pt,por,portuguese", "qu,que", "rm,roh", "rn,run",
    "ro,ron,rum,mo,mol,romanian,moldovan", "ru,rus,russian", "rw,kin", "sa,san,sanskrit", "sc,srd",
    "sd,snd,sindhi", "se,sme", "sg,sag", "si,sin,sinhala,sinhalese", "sk,slk,slo,slovak",
    "sl,slv,slovenian", "sm,smo", "sn,sna,shona", "so,som,somali", "sq,sqi,alb,albanian",
    "sr,srp,scc,serbian", "ss,ssw", "st,sot", "su,sun,sundanese", "sv,swe,swedish",
    "sw,swa,swahili", "ta,tam,tamil", "te,tel,telugu", "tg,tgk,tajik", "th,tha,thai", "ti,tir",
    "tk,tuk,turkmen", "tl,tgl,fil,tagalog,filipino", "tn,tsn", "to,ton", "tr,tur,turkish", "ts,tso",
    "tt,tat,tatar", "tw,twi", "ty,tah", "ug,uig", "uk,ukr,ukrainian", "ur,urd,urdu", "uz,uzb,uzbek",
    "ve,ven", "vi,vie,vietnamese", "vo,vol", "wa,wln", "wo,wol", "xh,xho", "yi,yid,ji,yiddish",
    "yo,yor,yoruba", "yue,cantonese", "za,zha", "zh,zho,chi,cmn,chinese,mandarin", "zu,zul",
};
/* clang-format on */

/* Without a region or a script. */
static size_t base_length(const char *text)
{
    return strcspn(text, "-_");
}

static const char *find(const char *text)
{
    size_t length = base_length(text);
    for (size_t i = 0; i < COUNT_OF(LANGUAGES); i++) {
        for (const char *at = LANGUAGES[i]; *at; at += *at == ',') {
            size_t size = strcspn(at, ",");
            if (size == length && strncasecmp(at, text, size) == 0) return LANGUAGES[i];
            at += size;
        }
    }
    return NULL;
}

int language_tags_match(const char *a, const char *b)
{
    size_t length = base_length(a);
    if (!length) return LANGUAGE_DIFFERENT;
    /* Only a region tells two tracks of one language apart; "de" suits "ger" as well as "de". */
    if (a[length] && strcasecmp(a, b) == 0) return LANGUAGE_SAME_TAG;
    const char *language = find(a);
    bool same =
        language ? language == find(b) : length == base_length(b) && strncasecmp(a, b, length) == 0;
    return same ? LANGUAGE_SAME : LANGUAGE_DIFFERENT;
}

bool language_tag_is_plausible(const char *text)
{
    size_t length = base_length(text);
    size_t letters = strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ");
    return find(text) || (letters == length && (length == 2 || length == 3));
}
