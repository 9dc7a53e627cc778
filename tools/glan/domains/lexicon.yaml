# Words that point to a domain. Model-written. `word*` matches any ending and `*word` any start;
# an underscore joins a phrase, which outranks its own words.
#   decides: makes a subject this domain's, whatever it is applied to ("Medical Law")
#   names:   a field or topic of the domain
#   hints:   a general word that leans this way
STEM:
  decides: >-
    engineering mathematic* math maths physics *physics chemistry *chemistry calculus algebra*
    programming machine_learning deep_learning computer_science data_science
  names: >-
    biolog* *biology biotech* bioinformatic* bioengineer* biomaterial* biodiversity biogeograph* bioprocess* biosensor* biomolec*
    genetic* genom* *omics gene genes dna rna protein* enzym* molecul* cell cells cellular organism* microb* evolution* ecolog* ecosystem*
    botan* zoolog* plant plants animal* entomolog* ornitholog* ichthyolog* herpetolog* mammalog* mycolog* paleo* taxonom* phylogen* etholog* wildlife
    geolog* geoscien* geomorph* geodes* geospatial gis geographic_information remote_sensing cartograph* physical_geography hydrolog* hydrogeolog*
    meteorolog* climat* atmospher* weather oceanograph* ocean* marine seismolog* volcan* mineral* petrolog* sediment* stratigraph* tectonic* glaci* soil* earth
    astronom* astro* cosmolog* planet* stellar galax* space spacecraft orbital satellite* aero* avionic* propulsion rocket*
    quantum relativity mechanics *mechanics thermo* electro* electric* magnet* optic* photon* laser* acoustic* plasma nuclear particle* atomic fluid* heat wave* statics condensed_matter solid_state
    chemical organic inorganic polymer* cataly* spectro* chromatograph* crystal* kinetics reaction* synthesis stoichiometr* nano* metallurg* materials composite* corrosion
    geometr* topolog* trigonometr* arithmetic precalculus equation* differential combinatori* graph_theory number_theory set_theory group_theory category_theory measure_theory
    real_analysis complex_analysis functional_analysis numerical fourier probabilit* statistic* stochastic bayesian regression multivariate time_series optimization operations_research linear nonlinear discrete matrix
    comput* algorithm* software hardware database* sql data_structures data_mining big_data data_visualization data_analysis data_management data_warehousing operating_system* compiler* cyber* crypto* cloud web internet
    network_security information_security information_technology information_systems information_theory information_retrieval networking wireless telecommunication* blockchain devops java python javascript linux
    artificial_intelligence ai neural_network* reinforcement_learning supervised_learning unsupervised_learning natural_language_processing computer_vision pattern_recognition image_processing signal* human_computer virtual_reality augmented_reality game_development app mobile
    robot* automat* mechatronic* circuit* semiconductor* microprocessor* microcontroller* microelectronic* vlsi embedded sensor* control_systems control_theory power_systems antenna* instrumentation cad
    mechanical structural civil_engineering geotechnical hydraulic* concrete steel surveying manufacturing machine* machining welding vibration* vehicle* automotive combustion petroleum mining renewable solar wind energy hvac
    agricultur* agronom* agro* horticultur* crop* forest* fisher* aquacultur* livestock pest irrigation food_science food_processing food_technology pollution wastewater waste_management water conservation environmental_science
  hints: science sciences scientific technolog* environment* sustainab* data digital system* network* model* simulation* laboratory quantitative dynamics distributed parallel construction transportation natural
health:
  decides: >-
    medicine nursing surgery pharmac* *pharmacology epidemiolog* biostatistic* health_informatics public_health dentistry psychiatr* veterinary
    physical_therapy occupational_therapy radiation_therapy speech_therapy speech_language medical_physics medicinal_chemistry clinical_chemistry
  names: >-
    health* *health medic* biomedical clinic* patient* hospital hospitals nurse* surgical disease* disorder* diagnos* therap* *therapy treatment* drug* toxicolog* vaccin* infect*
    anatom* *anatomy physiolog* *physiology patholog* *pathology histolog* embryolog* immun* virolog* parasitolog* neurolog* neuroscien* neuroimag* cardi* oncolog* cancer dermatolog* endocrin* gastro* hemat* nephro* urolog* pulmon* respirat* rheumat*
    pediatric* paediatric* geriatric* gerontolog* obstetric* gynec* midwif* neonat* maternal ophthalm* optometr* ocular audiolog* dental oral orthodont* periodont* endodont* prosth* orthop* anesthe* radiolog* radiograph* sonograph* ultrasound
    nutrition* diet* kinesiolog* exercise fitness rehabilitation physiotherap* chiropract* acupunct* palliative hospice care first_aid paramedic* wellness hygiene addiction* substance_abuse injur* musculoskeletal pain wound sports_science food_safety occupational_safety motor_control athletic_training strength_and_conditioning
  hints: mental aging body brain trauma emergency safety counseling counselling
business:
  decides: marketing accounting finance entrepreneur* auditing
  names: >-
    business* manage* managerial financial fintech corporate commerc* ecommerce bank* invest* portfolio* derivatives securities_analysis equity valuation capital credit insurance actuarial tax taxation audit bookkeeping budget* cost payroll
    advertis* brand* sales selling retail* merchandis* consumer* customer* pricing market markets market_research public_relations seo search_engine_optimization
    human_resource* hr recruit* talent compensation employee* workforce workplace labor_relations organizational_behavior organizational organisational leadership negotiation* strateg* startup* venture* mergers enterprise* franchis*
    supply_chain* logistic* procurement purchasing inventory operations six_sigma lean quality_control quality_assurance real_estate hospitality hotel* tourism restaurant* event events grant* fundrais* nonprofit* non_profit philanthrop* consulting
  hints: risk innovation project* product* trade planning administration industr* service* decision* professional career* analytics team* quality agile
education:
  decides: education* pedagog* teaching curricul* instructional teacher* didactic* tesol andragog*
  names: >-
    classroom* classroom_management school* student* instruction lesson* tutor* literacy learner* e_learning elearning learning_theor* learning_disabilit* learning_sciences learning_environment* online_learning distance_learning blended_learning adult_learning
    learning_management cognitive_development child_development adolescent_development early_childhood childhood assessment_and_evaluation special_needs gifted montessori academic_advising study_skills
  hints: learning assessment* evaluation training testing academic inclusive coaching mentoring
humanities:
  decides: history histor* philosoph* literature* ethic* bioethic* theolog* religio*
  names: >-
    literary poetry poetic* novel* fiction nonfiction prose shakespear* rhetoric* writing narrative* mytholog* folklore classics ancient medieval renaissance civilization* antiquity empire* revolution* colonial* enlightenment
    linguistic* *linguistics language* grammar syntax semantic* pragmatic* phonetic* phonolog* lexico* philolog* etymolog* translation interpreting discourse semiotic*
    english spanish french german chinese japanese korean latin greek arabic russian italian hebrew sanskrit
    metaphysic* epistemolog* ontolog* logic existential* phenomenolog* hermeneutic* moral* critical_theory critical_thinking humanit* biblic* bible christian* islam* buddhis* hindu* judaism jewish confucian* scripture* spiritual* church
    archiv* paleograph* epigraph* manuscript* heritage cultural_studies modernis* postmodern* romanticism
  hints: cultur* thought reading classical criticism world text* mind
social sciences:
  decides: sociolog* anthropolog* psycholog* economic* *economics econometric* political_science
  names: >-
    social society societies socio* *psychology psychometr* psychoanaly* cognit* behavior* behaviour* personality emotion* motivation perception developmental human_development lifespan
    econom* monetary fiscal game_theory international_trade public_finance politic* government* governance democra* election* voting policy policies public_administration international_relations international_development international_security international_organizations national_security diplomac* geopolitic* foreign peace conflict terroris* globalization
    geograph* demograph* population* migration urban* rural regional communit* famil* gender women* feminis* race racial ethnic* ethno* indigenous inequalit* poverty welfare kinship archaeolog* archeolog*
    criminolog* crime policing corrections penolog* victimolog* communication* journalis* media news broadcast* public_opinion survey librar* qualitative
  hints: public global international human identity diversity research_methods development studies relations
law:
  decides: law laws legal jurisprudence litigation
  names: >-
    constitution* tort torts contracts court* judici* justice criminal civil_procedure evidence trial* legislat* statut* regulation* regulatory compliance intellectual_property patent* copyright* trademark*
    human_rights civil_rights arbitration mediation dispute* antitrust bankruptcy wills trusts paralegal* advocacy liability treaty treaties forensic*
  hints: rights contract property privacy procedure*
arts:
  decides: >-
    art arts music* *musicology art_history history_of_art music_history film_history theatre_history theater_history dance theatre theater painting sculpture photograph* creative_writing
  names: >-
    artist* drawing illustrat* printmaking ceramic* pottery calligraph* craft* textile* jewel* fashion costume* apparel graphic graphic_design typograph* visual interior architectur* landscape_architecture landscape_design industrial_design product_design game_design color colour
    film* cinema* screenwriting playwriting animation* video television documentary acting directing drama* stage* scenic lighting improvis* choreograph* ballet opera jazz vocal voice choral orchestra* conducting piano guitar harmony counterpoint songwriting ear_training sound audio
    museum* curat* galler* exhibition* studio aesthetic* storytelling comics
  hints: design* creativ* composition perform* production editing
other:
  names: >-
    culinary cook* baking pastry cuisine gastronom* wine beverage* barista cosmetolog* beauty hair* carpentry plumbing woodwork* military firefight* fire aviation pilot* flight navigation seamanship
    sport sports athletic* recreation* leisure outdoor martial_arts culinary_arts yoga gardening hobb* time_management personal_development
